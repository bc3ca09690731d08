#include "watch/agents/node/files.h"

#include <boost/url/pct_string_view.hpp>

#include "common/text.h"
#include "watch/agents/node/javascript.h"

namespace looplab::watch::node {
namespace {

namespace fs = std::filesystem;

bool is_file(const fs::path& path) {
  std::error_code unreadable;
  return fs::is_regular_file(path, unreadable);
}

std::string decoded(std::string_view text) {
  const auto escaped = boost::urls::make_pct_string_view(text);
  return escaped ? escaped->decode() : std::string{text};
}

std::string package_of(std::string_view path) {
  constexpr std::string_view kModules = "node_modules/";
  const std::string name = fs::path{path}.filename();
  if (name.starts_with(".pnp.")) return "yarn";  // the loader of its Plug'n'Play
  const std::size_t at = path.rfind(kModules);
  if (at == std::string_view::npos) return "";
  const std::vector<std::string_view> parts = split(path.substr(at + kModules.size()), '/');
  return parts.size() > 2 && parts[0].starts_with('@')
             ? std::string{parts[0]} + '/' + std::string{parts[1]}
             : std::string{parts[0]};
}

// "webpack://shop/./src/a.ts?1f2e", "webpack-internal:///(rsc)/./a.ts" and
// "turbopack:///[project]/a.ts" are all relative to the project's root. Gives nothing for any other
// name.
std::optional<std::string> path_from_root(std::string_view name) {
  if (!name.starts_with("webpack") && !name.starts_with("turbopack")) return std::nullopt;
  const std::size_t scheme_end = name.find("://");
  if (scheme_end == std::string_view::npos) return std::nullopt;
  std::string_view path = name.substr(scheme_end + 3);
  path = path.substr(0, path.find('?'));
  const std::size_t start = std::min({path.find("/./"), path.find("/../")});
  path.remove_prefix(start != std::string_view::npos ? start + 1 : path.find('/') + 1);
  if (path.starts_with("[project]/")) path.remove_prefix(sizeof "[project]");
  return std::string{path};
}

// As the standard has it first, and then from each directory above, since bundlers write names from
// a root that the map does not give.
std::vector<fs::path> candidates_for(const SourceMap::Source& source, const fs::path& directory) {
  const std::string separator = source.root.empty() || source.root.ends_with('/') ? "" : "/";
  const bool is_whole = source.name.find("://") != std::string::npos;
  const std::string name = is_whole ? source.name : source.root + separator + source.name;
  const std::optional<std::string> from_root = path_from_root(name);
  std::vector<fs::path> candidates;
  const auto add = [&](const fs::path& base, const std::string& path) {
    for (const std::string& spelling : {path, decoded(path)})
      candidates.push_back((base / spelling).lexically_normal());
  };
  if (!from_root) add(directory, path_of(name));
  for (fs::path above = directory; above.has_relative_path(); above = above.parent_path())
    add(above, from_root.value_or(source.name));
  add(working_directory(), from_root.value_or(source.name));
  return candidates;
}

}  // namespace

std::string path_of(std::string_view url) {
  constexpr std::string_view kFile = "file://";
  return url.starts_with(kFile)
             ? decoded(url.substr(kFile.size(), url.find_first_of("?#") - kFile.size()))
             : std::string{url};
}

std::shared_ptr<const SourceFile> source_file(std::string path,
                                              std::optional<std::string> content) {
  if (path == "[eval]" || path == "[stdin]")  // node -e, or node < FILE
    return std::make_shared<SourceFile>(SourceFile{path, Origin::user});
  SourceFile file{std::move(path)};
  if (file.path.starts_with("node:")) {
    std::string_view name = std::string_view{file.path}.substr(sizeof "node");
    if (name.starts_with("internal/")) name.remove_prefix(sizeof "internal");
    if (name.starts_with('_')) name.remove_prefix(1);
    file.origin = Origin::runtime;
    file.library = "node:" + std::string{first_name_in(name)};
  } else if (!(file.library = package_of(file.path)).empty()) {
    file.origin = Origin::package;
  } else if (file.path.starts_with('/') || content) {
    file.origin = Origin::user;
    file.text = SourceText{content ? std::move(*content) : text_in(file.path)};
  } else {
    file.path.clear();  // native code, or code that was evaluated for its caller
  }
  file.is_missing = file.origin <= Origin::package && !is_file(file.path);
  return std::make_shared<SourceFile>(std::move(file));
}

std::shared_ptr<const SourceFile> find_source(SourceMap::Source source, const fs::path& directory) {
  const std::optional<std::string> from_root = path_from_root(source.name);
  // webpack's own glue, and its stubs for what it did not bundle.
  if (from_root && (from_root->empty() || from_root->starts_with("webpack/") ||
                    from_root->starts_with("external ")))
    return std::make_shared<SourceFile>(SourceFile{"", Origin::runtime, "webpack"});
  std::vector<fs::path> found = candidates_for(source, directory);
  const fs::path by_the_standard = found.front();
  std::erase_if(found, std::not_fn(is_file));
  // Several packages of one repository may each have a src/index.ts.
  const auto same = std::ranges::find_if(found, [&](const fs::path& path) {
    return found.size() > 1 && source.content && text_in(path) == *source.content;
  });
  const bool is_plain = !from_root && source.root.empty();
  const fs::path path = same != found.end() ? *same
                        : !found.empty()    ? found.front()
                        : is_plain          ? by_the_standard
                                   : fs::path{from_root.value_or(source.name)}.lexically_normal();
  // A package that ships its own maps brings in the names of its sources, which are not here.
  const bool is_foreign =
      source.is_ignored || (found.empty() && from_root && from_root->starts_with("../"));
  if (is_foreign && package_of(path.native()).empty())
    return std::make_shared<SourceFile>(
        SourceFile{path, Origin::package, "(a dependency)", found.empty()});
  if (found.empty() && !source.content) source.content.emplace();
  return source_file(path, std::move(source.content));
}

}  // namespace looplab::watch::node
