#include "workers/jobs/pbkdf2.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>
#include <openssl/evp.h>

#include <random>

namespace looplab {
namespace {

using namespace std::string_literals;

std::string derive(const Pbkdf2Input& input) {
  const auto job = make_pbkdf2_job(input);
  while (job->step() == Progress::more) {
  }
  return job->result();
}

std::string key(std::string_view hex) { return fmt::format(R"({{"key": "{}"}})", hex); }

TEST(Pbkdf2, GivesTheValuesOfRfc6070) {
  EXPECT_EQ(derive({"password", "salt", 1, 20, Digest::sha1}),
            key("0c60c80f961f0e71f3a9b524af6012062fe037a6"));
  EXPECT_EQ(derive({"password", "salt", 2, 20, Digest::sha1}),
            key("ea6c014dc72d6f8ccd1ed92ace1d41f0d8de8957"));
  EXPECT_EQ(derive({"password", "salt", 4096, 20, Digest::sha1}),
            key("4b007901b765489abead49d926f721d065a429c1"));
  EXPECT_EQ(derive({"passwordPASSWORDpassword", "saltSALTsaltSALTsaltSALTsaltSALTsalt", 4096, 25,
                    Digest::sha1}),
            key("3d2eec4fe41c849b80c8d83662c0e44a8b291a964cf2f07038"));
  EXPECT_EQ(derive({"pass\0word"s, "sa\0lt"s, 4096, 16, Digest::sha1}),
            key("56fa6aa75548099dcc37d7f03425e0c3"));
}

TEST(Pbkdf2, GivesTheValuesOfRfc7914) {
  EXPECT_EQ(derive({"passwd", "salt", 1, 64, Digest::sha256}),
            key("55ac046e56e3089fec1691c22544b605f94185216dde0465e68b9d57c20dacbc"
                "49ca9cccf179b645991664b39d77ef317c71b845b1e30bd509112041d3a19783"));
  EXPECT_EQ(derive({"Password", "NaCl", 80000, 64, Digest::sha256}),
            key("4ddcd8f60b98be21830cee5ef22701f9641a4418d04c0414aeff08876b34ab56"
                "a1d425a1225833549adb841b51c9b3176a272bdebba1d078478f62b397f33c8d"));
}

TEST(Pbkdf2, AgreesWithOpenSslOnRandomInputs) {
  std::mt19937 random{6070};
  const auto bytes = [&] {
    std::string text(random() % 200, '\0');  // either side of both block sizes
    for (char& byte : text) byte = static_cast<char>(random());
    return text;
  };
  const EVP_MD* digests[] = {EVP_sha1(), EVP_sha256(), EVP_sha512()};
  const std::uint32_t iterations[] = {1, 2, 3, 256, 257, 258, 1024, 1025, 1026};  // around a step
  for (int i = 0; i < 300; ++i) {
    const Pbkdf2Input input{bytes(), bytes(), iterations[random() % 9], 1 + random() % 150,
                            static_cast<Digest>(i % 3)};
    std::vector<unsigned char> expected(input.key_length);
    PKCS5_PBKDF2_HMAC(input.password.data(), static_cast<int>(input.password.size()),
                      reinterpret_cast<const unsigned char*>(input.salt.data()),
                      static_cast<int>(input.salt.size()), static_cast<int>(input.iterations),
                      digests[i % 3], static_cast<int>(expected.size()), expected.data());
    ASSERT_EQ(derive(input), key(fmt::format("{:02x}", fmt::join(expected, "")))) << "case " << i;
  }
}

}  // namespace
}  // namespace looplab
