#include <kshard/io/save_load.hpp>

namespace kshard::detail {

void save(const std::string& path, const std::string& name, const AnyArray& array, const io::SaveOptions& options) {
  io::File file("save", array.mesh(), path, std::nullopt);
  file.save(name, array, options);
  file.close();
}

AnyArray load(const std::string& path, const std::string& name, const ElementType& type, int rank,
              const Sharding& sharding, const Ghosts& ghosts, const io::LoadOptions& options) {
  io::File file("load", sharding.mesh(), path, io::Access::read);
  AnyArray array = file.load(name, type, rank, sharding, ghosts, options);
  file.close();
  return array;
}

}  // namespace kshard::detail
