#include <gtest/gtest.h>

#include "common/files.h"
#include "common/text.h"

namespace looplab {
namespace {

namespace fs = std::filesystem;

TEST(SavedFile, KeepsThePermissionsOfTheOneThatItReplaces) {
  const ScratchDirectory directory;
  const fs::path file = directory.path() / "result.json";
  write_file_atomically(file, "old");
  for (const int mode : {0600, 0664}) {
    fs::permissions(file, static_cast<fs::perms>(mode));
    write_file_atomically(file, "new");
    EXPECT_EQ(fs::status(file).permissions(), static_cast<fs::perms>(mode));
  }
  EXPECT_EQ(read_whole_file(file), "new");
  EXPECT_EQ(std::distance(fs::directory_iterator{directory.path()}, {}), 1);
}

TEST(SavedFile, DoesNotFollowALinkLaidForItsDraft) {
  const ScratchDirectory directory;
  const fs::path victim = directory.path() / "victim";
  const fs::path file = directory.path() / "result.json";
  write_file_atomically(victim, "kept");
  fs::create_symlink(victim, file.string() + '.' + std::to_string(getpid()) + ".tmp");
  write_file_atomically(file, "new");
  EXPECT_EQ(read_whole_file(victim), "kept");
}

TEST(PrintableText, HasNoControlCharacterOfEitherRange) {
  EXPECT_EQ(printable("a\x1b[2Jb\x7f"), "a [2Jb ");
  EXPECT_EQ(printable("a\u009b2Jb\u0085"), "a 2Jb ");
  EXPECT_EQ(printable("a\x9b[\xe2\x9b"), "a [  ") << "raw, as an 8-bit terminal reads them";
  EXPECT_EQ(printable("é ✓ 日本 😀"), "é ✓ 日本 😀");
}

}  // namespace
}  // namespace looplab
