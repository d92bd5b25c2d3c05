#include "common/text.hpp"
#include "pm/spectrum_words.hpp"

#include <regex>

namespace kshard::pm {
namespace {

using std::regex;

std::string without(const regex& pattern, const std::string& text) { return regex_replace(text, pattern, ""); }

/// One spelling for the patterns below: "P_lin(k) at z=0.5" becomes "p lin k z = 0.5 ".
/// Words are kept short, since std::regex takes stack for each repeat.
std::string words_of(const std::string& text) {
  static const regex word(R"([a-z]{1,30}|[\d.,]{1,30}|\S)");            // lin, 0.5, =
  static const regex markup(R"((\\ ,|[-_^~"$\\{}()[\]]) )");            // brackets, quotes, and the marks in $h^{-1}\,$
  static const regex filler(R"(\b(at|in|is|of|over|per|mathrm|rm) )");  // as in "z of 49" and "h per Mpc"
  const std::string words = regex_replace(app::lower_case(text), word, "$& ", std::regex_constants::format_no_copy);
  return without(filler, without(markup, words));
}

}  // namespace

std::vector<std::size_t> columns_named(const std::vector<std::string>& names, Quantity quantity,
                                       const std::string& chosen) {
  static const regex unit(R"([/ ]*(h[^a-z]*|1 / )?[kmg]pc.*)");  // [h/Mpc], and all that follows
  static const regex label(R"(^\d+ : | k\b| z [= ]*[\d.]*|,)");  // all but the P of 2:P(k, z=0)
  static const regex blank(" ");
  static const regex usual[] = {regex("k|k/?h|wavenumber"),  // in the order of Quantity
                                regex("(linear|matter)*(p|power)(spectrump?|k|l|lin|linear|m|matter)*"),
                                regex("z|redshift")};
  const std::string wanted = without(blank, words_of(chosen));
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string words = words_of(names[i].substr(0, 100));
    const std::string stem = without(blank, without(label, without(unit, words)));
    const bool is_chosen = wanted == stem || wanted == without(blank, words);
    if (chosen.empty() ? regex_match(stem, usual[static_cast<int>(quantity)]) : is_chosen) found.push_back(i);
  }
  return found;
}

const char* fault_in(const std::string& text) {
  static const regex redshift(R"((\b(pk?)?z|redshifts?)( ?(pk|out|init?|start))?\W{1,5}[0.,]*[1-9])");  // z_init = 49
  static const regex scale_factor(R"(((^|[^w] )a =|scale factor)\W{1,3}(0|\.\d|\S+ e \d))");  // a = 2e-2, not w_a = 0
  static const regex with_h(R"(\bk?h[^a-z,;:=]{0,14}mpc|mpc[^a-z,;:=]{0,14}h (?![=:0]))");    // h/Mpc, Mpc^3 h^-3
  static const regex constant("(km (/ )?s|pivot( scalar| scale)?)[^a-z]{1,20}mpc");  // km/s/Mpc, k_pivot = 0.05/Mpc
  static const regex length(R"(\d [kmg]pc (?!\d))");                                 // 147 Mpc, not 10 Mpc^-1
  static const regex parsec(R"([kmg]pch?\b)");                                       // 1/Mpc, h/kpc
  static const regex transfer(R"(transfer|\bt ?k\b|cdm baryon)");  // T(k), and CAMB's "k/h CDM baryon"
  static const regex power(R"(power|\bp k\b)");                    // "P(k) from a transfer function"
  static const regex logarithm(R"(\b(log|ln|lg) ?(10 )?(pk?|power)\b|logarithms?\b|are log 10)");  // log10(P)
  static const regex other_power("(dimensionless|non ?linear) (matter )?p(ower| ?k)");             // non-linear P(k)
  static const regex delta_squared(R"(delta 2|\bk 3 (\* )?p)");                                    // Delta^2, k^3 P

  const std::string words = words_of(text);
  const std::string other_units = without(length, without(with_h, without(constant, words)));
  if (regex_search(words, redshift) || regex_search(words, scale_factor)) return "a redshift other than 0";
  if (regex_search(other_units, parsec)) return "other units, such as 1/Mpc";
  if (regex_search(words, transfer) && !regex_search(words, power)) return "a transfer function";
  if (regex_search(words, logarithm)) return "logarithms";
  if (regex_search(words, other_power) || regex_search(words, delta_squared)) return "another kind of power";
  return nullptr;
}

}  // namespace kshard::pm
