// A kill leaves a file as it is at that moment. So these tests copy it at each write, and then open the copies.

#include "io/catalog.hpp"
#include "io/fixture.hpp"
#include "io/journaled_file.hpp"
#include "io/system_calls.hpp"
#include "platform/fnv.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

namespace kshard::test {
namespace {

namespace h5 = detail::h5;

using Call = std::function<void(io::File&)>;

/// All that a file holds as HDF5 by itself sees it, as h5py would, or nothing if it refuses the file.
std::optional<std::string> seen_by_hdf5(const std::string& path) {
  const h5::Silence silence;
  const hid_t id = H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
  if (id < 0) return std::nullopt;
  const h5::Id file(id);
  std::string text;
  for (const h5::Link& link : h5::links_in(file, true)) {
    const h5::Id object(H5Oopen(file, link.name.c_str(), H5P_DEFAULT));
    text += link.name;
    for (const auto& [name, attribute] : h5::read_attributes(object)) text += ' ' + name + '=' + to_string(attribute);
    if (H5Iget_type(object) == H5I_DATASET) {
      std::vector<double> values(static_cast<std::size_t>(H5Sget_simple_extent_npoints(h5::Id(H5Dget_space(object)))));
      EXPECT_GE(H5Dread(object, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()), 0);
      text += fmt::format(" {} values, {:x}", values.size(),
                          std::hash<std::string_view>()(detail::as_bytes(values.data(), values.size())));
    }
    text += '\n';
  }
  return text;
}

Array<double, 2> filled(double value, Index rows = 40) {
  return full<double, 2>({rows, 500}, partitioned(line()), value);
}

/// Every kind of change, each on the file that those before it have left.
std::vector<Call> changes(io::Mode mode) {
  const io::SaveOptions plain{100000, mode, 3};
  io::SaveOptions compressed = plain;
  compressed.compression = 1;
  return {[=](io::File& file) {
            file.save("snapshots/1/u", filled(1).with_names({"x", "y"}), plain);
          },
          [=](io::File& file) { file.save("small", filled(2, 1), plain); },
          [=](io::File& file) { file.save("snapshots/1/u", filled(3), plain); },
          [=](io::File& file) {
            file.save_box("snapshots/1/u", filled(4, 30), {5, 0}, plain);
          },
          [=](io::File& file) { file.append("series", filled(5), plain); },
          [=](io::File& file) { file.append("series", filled(6), plain); },
          [=](io::File& file) { file.keep_steps("series", 1); },
          [=](io::File& file) {
            file.set_attributes("small", {{"note", "text"}, {"time", 0.5}});
          },
          [=](io::File& file) { file.save("packed", filled(7), compressed); },
          [=](io::File& file) {
            file.save_box("packed", arange<double, 2>({9, 9}, partitioned(line())), {1, 1});
          },
          [=](io::File& file) { file.save("packed", filled(8, 50), replacing(compressed)); },
          [=](io::File& file) {
            file.create("zeros", element_type<double>(), {20, 500});
          },
          [=](io::File& file) {
            file.transaction([&] {
              file.save("snapshots/1/u", filled(9), plain);
              file.save("snapshots/2/u", filled(10), plain);
              file.append("series", filled(11));
            });
          },
          [=](io::File& file) {
            file.transaction([&] {
              file.save("snapshots/1/u", filled(12), plain);
              for (int i = 0; i < 5; ++i) file.append("rows", filled(13, 8));
              file.keep_steps("rows", 1);
            });
            EXPECT_EQ(mean(file.load<double, 2>("snapshots/1/u", partitioned(line()))), 12);
          },
          [=](io::File& file) { file.remove("snapshots/1/u"); }};
}

}  // namespace

class Kills : public Files {
 protected:
  /// A file of another program, after a user block: in HDF5's latest format, or else with a list of its free space.
  void make_foreign_file(bool is_latest) const {
    on_rank_0([&] {
      const h5::Id creation(H5Pcreate(H5P_FILE_CREATE));
      const h5::Id access(H5Pcreate(H5P_FILE_ACCESS));
      H5Pset_userblock(creation, 512);
      is_latest ? H5Pset_libver_bounds(access, H5F_LIBVER_LATEST, H5F_LIBVER_LATEST)
                : H5Pset_file_space_strategy(creation, H5F_FSPACE_STRATEGY_FSM_AGGR, true, 1);
      const h5::Id file(H5Fcreate(path().c_str(), H5F_ACC_TRUNC, creation, access));
    });
  }

  std::string copy_of(const std::string& bytes) const {
    fs::remove(path("copy.h5"));  // ext4 would wait for the disk after truncating it
    std::ofstream(path("copy.h5"), std::ios::binary) << bytes;
    return path("copy.h5");
  }

  std::string contents() const { return seen_by_hdf5(copy_of(bytes_of(path()))).value_or("refused"); }

  /// On rank 0 alone.
  void expect_old_or_new(const std::string& bytes, const std::string& before, const std::string& after,
                         bool writes) const {
    const std::string copy = copy_of(bytes);
    const std::string at_once = seen_by_hdf5(copy).value_or(before);
    EXPECT_TRUE(at_once == before || at_once == after) << at_once;
    io::File(alone_, copy, writes ? io::Access::update : io::Access::read).close();
    const std::string recovered = seen_by_hdf5(copy).value_or("refused");
    EXPECT_TRUE(recovered == before || recovered == after) << recovered;
  }

  void kill_at_each_write(io::Mode mode) const {
    io::File file(line(), path(), io::Access::update);
    for (const Call& call : changes(mode)) {
      std::string before;
      on_rank_0([&] { before = contents(); });
      std::vector<std::string> remains;
      {
        const AtEachWrite watch([&] { remains.push_back(bytes_of(path())); });
        call(file);
      }
      on_rank_0([&] {
        const std::string after = contents();
        EXPECT_NE(after, before);
        EXPECT_GT(remains.size(), 4U);
        remains.erase(std::unique(remains.begin(), remains.end()), remains.end());
        for (std::size_t i = 0; i < remains.size(); ++i) expect_old_or_new(remains[i], before, after, i % 3 == 0);
      });
    }
  }

 private:
  Mesh alone_{MPI_COMM_SELF, {{"x", 1}}};
};

TEST_F(Kills, AtAnyWriteLeaveTheFileAsBeforeTheCallOrAsAfterIt) {
  if (world_size() > 3) GTEST_SKIP();
  kill_at_each_write(world_size() == 3 ? io::Mode::parallel : io::Mode::gather);
}

TEST_F(Kills, DoSoInFilesOfLaterFormatsToo) {
  if (world_size() > 2) GTEST_SKIP();
  make_foreign_file(world_size() == 2);
  kill_at_each_write(io::Mode::parallel);
}

TEST_F(Kills, LeaveAFileThatIsReadRightEvenWhereItCannotBeRecovered) {
  io::save(path(), "a", filled(1));
  std::string torn;
  {
    const AtEachWrite watch([&] {
      const std::string bytes = bytes_of(path());
      if (torn.empty() && bytes.rfind("KSHARD!", 0) == 0) torn = bytes;
    });
    io::save(path(), "a", filled(2));
  }
  std::optional<detail::Descriptor> viewer;
  on_rank_0([&] { flock(viewer.emplace(copy_of(torn), O_RDONLY, "").number(), LOCK_SH); });
  for (const io::Mode mode : {io::Mode::gather, io::Mode::parallel}) {
    EXPECT_EQ(mean(io::load<double, 2>(path("copy.h5"), "a", partitioned(line()), {}, {1000, false, mode, 3})), 2);
  }
  on_rank_0(
      [&] { EXPECT_EQ(seen_by_hdf5(path("copy.h5")).has_value(), std::getenv("HDF5_USE_FILE_LOCKING") != nullptr); });
}

TEST_F(Kills, NorDoesAnyWriteThatFailsHarmTheFile) {
  if (world_size() > 2) GTEST_SKIP();
  for (const Call& call : changes(io::Mode::gather)) {
    io::File(line(), path(), io::Access::update).close();
    std::string bytes;
    std::string before;
    std::set<std::string> outcomes;
    on_rank_0([&] {
      bytes = bytes_of(path());
      before = contents();
    });
    for (Index count = 0; count < 1000; ++count) {
      on_rank_0([&] {
        fs::remove(path());
        fs::rename(copy_of(bytes), path());
      });
      io::File file(line(), path(), io::Access::update);
      try {
        const FailingWrite failing(count);
        call(file);
        break;
      } catch (const Error& error) {
        EXPECT_EQ(error.code(), ErrorCode::file_access);
        EXPECT_NE(std::string(error.what()).find("No space left"), std::string::npos) << error.what();
      }
      file.datasets();
      on_rank_0([&] { outcomes.insert(contents()); });
    }
    on_rank_0([&] {
      outcomes.erase(contents());
      EXPECT_EQ(outcomes, std::set{before});
    });
  }
  expect_only({"copy.h5", "file.h5"});
}

TEST_F(Files, AJournaledFileReadsAsAPlainOneWould) {
  NEED_RANKS(1);
  Dice dice;
  std::string committed;
  detail::JournaledFile file(detail::Descriptor(path(), O_RDWR | O_CREAT, path()), true);
  file.set_durable(false);
  for (int round = 0; round < 200; ++round) {
    std::string expected = committed;
    for (int i = 0; i < 8; ++i) {
      const int offset = dice.number(0, static_cast<int>(expected.size()));
      const std::string bytes(static_cast<std::size_t>(dice.number(8, dice.one_in(2) ? 200000 : 300)),
                              static_cast<char>(dice.number(1, 100)));
      expected.replace(static_cast<std::size_t>(offset), bytes.size(), bytes);
      file.write(offset, bytes.data(), static_cast<Index>(bytes.size()), dice.one_in(4));
    }
    if (expected.size() > 500000) expected.resize(static_cast<std::size_t>(dice.number(8, 200000)));
    file.resize(static_cast<Index>(expected.size()));
    std::string found(expected.size(), '?');
    file.read(0, found.data(), file.size());
    EXPECT_TRUE(found == expected) << round;
    if (dice.one_in(3)) {
      file.roll_back();
    } else {
      file.commit(0);
      committed = expected;
    }
    EXPECT_TRUE(bytes_of(path()) == committed) << round;
  }
}

TEST_F(Files, AppendingAndDroppingAStepReadLittleOfALongSeries) {
  NEED_RANKS(1);
  const auto reads_at = [&](Index steps) {
    const std::string name = path(std::to_string(steps) + ".h5");
    io::File file(line(), name, io::Access::update);
    file.append("log", {0.0});
    file.transaction([&] {
      for (Index step = 1; step < steps; ++step) file.append("log", {1.0});
    });
    file.close();
    const Index before = read_count();
    file = io::File(line(), name, io::Access::update);
    file.append("log", {2.0});
    file.keep_steps("log", steps - 1);
    file.close();
    return read_count() - before;
  };
  const Index few = reads_at(100);
  EXPECT_LE(reads_at(2000), few + 12) << "each 60 steps have a node of their own in the index";
}

}  // namespace kshard::test
