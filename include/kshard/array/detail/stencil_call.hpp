#pragma once

// Sorts out the arguments of a stencil: which are arrays, and which of those the functor takes as neighbourhoods.

#include <kshard/array/detail/stencil_kernel.hpp>

#include <tuple>

namespace kshard::detail {

/// An input with options of its own.
template <class T, int Rank>
struct WithHalo {
  using value_type = T;
  static constexpr int rank = Rank;

  Array<T, Rank> array;
  HaloOptions options;
};

template <class T, int Rank>
const Array<T, Rank>& array_of(const Array<T, Rank>& array) {
  return array;
}

template <class T, int Rank>
const Array<T, Rank>& array_of(const WithHalo<T, Rank>& input) {
  return input.array;
}

template <class T, int Rank>
const HaloOptions& options_of(const Array<T, Rank>& /*array*/, const HaloOptions& common) {
  return common;
}

template <class T, int Rank>
const HaloOptions& options_of(const WithHalo<T, Rank>& input, const HaloOptions& /*common*/) {
  return input.options;
}

template <class Input>
using ElementOf = std::remove_const_t<typename Input::value_type>;

/// Suits a parameter of either kind, so that the kind of another parameter can be tested.
template <class T, int Rank>
struct EitherArgument : Neighborhood<T, Rank> {
  KOKKOS_FUNCTION operator const T&() const { return (*this)[Point<Rank>()]; }
};

template <class F, class Numbers, class... Inputs>
class StencilCall;

template <class F, int... N, class... Inputs>
class StencilCall<F, std::integer_sequence<int, N...>, Inputs...> {
  template <int Tested>
  struct Parameter {
    static constexpr bool is_neighborhood =
        std::is_invocable_v<const F&, std::conditional_t<N == Tested, Neighborhood<ElementOf<Inputs>, Inputs::rank>,
                                                         EitherArgument<ElementOf<Inputs>, Inputs::rank>>...>;
  };

  template <int Number, class Input, int Rank>
  struct Reader {
    using Type = std::conditional_t<Parameter<Number>::is_neighborhood, ReadNeighborhood<ElementOf<Input>, Rank>,
                                    ReadValue<ElementOf<Input>, Rank>>;
  };

  static_assert(((!Parameter<N>::is_neighborhood || !std::is_const_v<typename Inputs::value_type>)&&...),
                "kshard: a stencil fills the ghosts of its neighbourhoods, and this array's elements are const");
  using Checked = Invocation<F, typename Reader<N, Inputs, Inputs::rank>::Type::Argument...>;
  static_assert(Checked::is_possible,
                "kshard: for each Array<T, Rank>, a stencil's functor must take a Neighborhood<T, Rank> or a T");
  static_assert(!Checked::is_possible || Checked::has_result,
                "kshard: a stencil's functor must return the cell's value");

 public:
  using Result = typename Checked::Result;

  template <class R, int Rank>
  static void into(const Array<R, Rank>& out, const F& f, const HaloOptions& options, const Inputs&... inputs) {
    static_assert(((Parameter<N>::is_neighborhood ? Inputs::rank == Rank : Inputs::rank <= Rank) && ...),
                  "kshard: an input of the stencil has another number of axes than the result");
    if constexpr (Checked::has_result) {
      const AnyArray& target = writable(out);
      const auto alignment = Alignment::with_output("stencil", {&target, &array_of(inputs).erased()...});
      using Value = StencilValue<Rank, F, std::integer_sequence<int, N...>, typename Reader<N, Inputs, Rank>::Type...>;
      const Value value(f,
                        typename Reader<N, Inputs, Rank>::Type(
                            target, erased<N>(inputs, options),
                            input_within("stencil", target.mesh(), target.layout(), array_of(inputs), alignment))...);
      run_stencil(target, {erased<N>(inputs, options)...},
                  [&](const Strided& cells, const Region& part, bool is_first) {
                    launch_stencil<R>(queue_of(target), value, cells, part.as_box<Rank>(), is_first);
                  });
    }
  }

  static Array<Result, highest_rank<Inputs::rank...>> to_new(const F& f, const HaloOptions& options,
                                                             const Inputs&... inputs) {
    const Frame frame = common_frame("stencil", {&array_of(inputs).erased()...});
    Array<Result, highest_rank<Inputs::rank...>> out(
        allocate_stencil_result(element_type<Result>(), frame, {erased<N>(inputs, options)...}));
    into(out, f, options, inputs...);
    return out;
  }

 private:
  template <int Number, class Input>
  static StencilInput erased(const Input& input, const HaloOptions& common) {
    return {&array_of(input).erased(), Parameter<Number>::is_neighborhood ? &options_of(input, common) : nullptr};
  }
};

template <class F, class... Inputs>
using StencilOf = StencilCall<F, std::make_integer_sequence<int, sizeof...(Inputs)>, Inputs...>;

template <class Visit, class Arguments, std::size_t... N>
auto visit_first(const Visit& visit, const HaloOptions& options, const Arguments& arguments,
                 std::index_sequence<N...> /*inputs*/) {
  static_assert(sizeof...(N) > 0, "kshard: a stencil needs an input");
  return visit(options, std::get<N>(arguments)...);
}

/// Calls `visit(options, inputs...)`. The last argument may be the options, or one boundary for all axes.
template <class Visit, class... Arguments>
auto with_trailing_options(const Visit& visit, const Arguments&... arguments) {
  constexpr std::size_t count = sizeof...(Arguments);
  const auto all = std::tie(arguments...);
  using Last = std::tuple_element_t<count - 1, std::tuple<Arguments...>>;
  if constexpr (std::is_same_v<Last, HaloOptions>) {
    return visit_first(visit, std::get<count - 1>(all), all, std::make_index_sequence<count - 1>());
  } else if constexpr (std::is_convertible_v<Last, AxisBoundary>) {
    HaloOptions options;
    options.boundaries = {std::get<count - 1>(all)};
    return visit_first(visit, options, all, std::make_index_sequence<count - 1>());
  } else {
    return visit_first(visit, HaloOptions(), all, std::make_index_sequence<count>());
  }
}

}  // namespace kshard::detail
