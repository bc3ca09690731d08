#pragma once

#include <filesystem>

#include "watch/code.h"
#include "watch/source_map.h"

// From the names that Node and its bundlers give to code, to files and their owners.

namespace looplab::watch::node {

std::string path_of(std::string_view url);  // of a file: URL; anything else stays as it is

// Says whose it is. Only the user's own is read, unless its `content` is given.
std::shared_ptr<const SourceFile> source_file(std::string path,
                                              std::optional<std::string> content = {});

// A source of the map that is in `directory`.
std::shared_ptr<const SourceFile> find_source(SourceMap::Source source,
                                              const std::filesystem::path& directory);

}  // namespace looplab::watch::node
