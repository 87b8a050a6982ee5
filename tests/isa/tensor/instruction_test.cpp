// The tensor instructions, run as PTX.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/helpers/snippet.h"
#include "tests/isa/tensor/recordings.h"

namespace gpusim::test {
namespace {

using testing::ElementsAreArray;
using testing::HasSubstr;

constexpr const char* kShared =
    ".shared .align 1024 .b8 tile[32768]; .shared .align 8 .b64 bar;"
    ".shared .align 8 .b64 filled;";

/// Waits for `bytes` on a barrier that expects one arrival. Any other count never completes it.
std::string await(std::string_view barrier, std::uint32_t bytes) {
  return fmt::format(R"(mbarrier.arrive.expect_tx.shared.b64 _, [{0}], {1};
                        await_{0}: mbarrier.try_wait.parity.shared.b64 %p0, [{0}], 0;
                        @!%p0 bra await_{0};)",
                     barrier, bytes);
}

/// Fills the tile from %image, executes the instruction, and copies the tile back.
std::string replay_body(const RecordedCopy& copy) {
  std::string body;
  for (const RecordedCopy::Edit& edit : copy.edits) {
    body += fmt::format(R"(ld.global.b32 %r0, [%map + {0}];
                           and.b32 %r0, %r0, {1}; or.b32 %r0, %r0, {2};
                           st.global.b32 [%map + {0}], %r0;)",
                        edit.word * 4, ~edit.clear, edit.set);
  }
  return body + fmt::format(R"(
      fence.proxy.tensormap::generic.release.gpu;
      fence.proxy.tensormap::generic.acquire.gpu [%map], 128;
      mbarrier.init.shared.b64 [filled], 1;
      mbarrier.init.shared.b64 [bar], 1;
      fence.proxy.async;
      cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes [tile], [%image], 32768, [filled];
      {}
      {};
      {}
      cp.async.bulk.global.shared::cta.bulk_group [%image], [tile], 32768;
      cp.async.bulk.commit_group;
      cp.async.bulk.wait_group 0;)",
                            await("filled", 32768), copy.instruction, await("bar", copy.bytes));
}

void replay(const RecordedCopy& copy, const std::vector<std::uint32_t>& tensor,
            const std::vector<std::uint32_t>& image) {
  const Report report =
      run_snippet({.body = replay_body(copy),
                   .buffers = {holding("tensor", tensor), holding("image", image)},
                   .tensor_maps = {{"map", "tensor", copy.spec}},
                   .declarations = kShared,
                   .block = {1}});
  const char* kind = copy.fault == "misaligned address" ? "misaligned" : "tensor-map";
  ASSERT_EQ(error_kinds(report), copy.fault.empty() ? "" : kind) << copy.line << to_text(report);
  EXPECT_EQ(digest_of_changes(tensor, report.buffer("tensor").bytes) +
                digest_of_changes(image, report.buffer("image").bytes),
            copy.changes)
      << copy.line;
}

TEST(TensorCopy, ChangesOrFaultsAsOnHardware) {
  const std::vector<RecordedCopy> copies = recorded_copies();
  for (const bool special_values : {false, true}) {
    const auto tensor = initial_words(Memory::kGlobal, special_values);
    const auto image = initial_words(Memory::kShared, special_values);
    for (const RecordedCopy& copy : copies) {
      if (copy.special_values == special_values) replay(copy, tensor, image);
    }
  }
}

TEST(TensormapReplace, ChangesTheBitsThatHardwareDoes) {
  for (const RecordedReplacement& row : recorded_replacements()) {
    const Report report = run_snippet(
        {.body = fmt::format("tensormap.replace.tile.{} [%map], {};", row.field, row.operands),
         .buffers = {holding<std::uint32_t>("map", {row.before.begin(), row.before.end()})},
         .block = {1}});
    EXPECT_THAT(report.buffer("map").as<std::uint32_t>(), ElementsAreArray(row.after)) << row.line;
  }
}

/// %map has boxes of 2 rows of 4, and describes 1000 rows where %tensor holds 4.
Snippet with_map(std::string body, unsigned threads = 1) {
  const TensorMapSpec spec{
      .dtype = TensorType::kU32, .dims = {4, 1000}, .strides = {16}, .box = {4, 2}};
  return {.body = std::move(body),
          .buffers = {{"tensor", DType::kU32, {16}, Iota{}}, zeros<std::uint32_t>("out", 64)},
          .tensor_maps = {{"map", "tensor", spec}},
          .declarations = kShared,
          .block = {threads}};
}

std::string load_through(std::string_view map, int row) {
  return fmt::format(R"(mbarrier.init.shared.b64 [bar], 1;
      fence.proxy.async;
      cp.async.bulk.tensor.2d.shared::cta.global.mbarrier::complete_tx::bytes
          [tile], [{}, {{0, {}}}], [bar];
      {})",
                     map, row, await("bar", 32));
}

void expect_finding(const Snippet& snippet, const std::string& kind, const std::string& text) {
  const Report report = run_snippet(snippet);
  ASSERT_EQ(error_kinds(report), kind) << to_text(report);
  EXPECT_THAT(report.findings.back().message, HasSubstr(text));
}

TEST(TensorCopy, OnlyTheBytesThatMoveMustExist) {
  EXPECT_EQ(error_kinds(run_snippet(with_map(load_through("%map", 2)))), "");
  EXPECT_EQ(error_kinds(run_snippet(with_map(load_through("%map", 1000)))), "");
  expect_finding(with_map(load_through("%map", 3)), "out-of-bounds", "tensor");
}

TEST(TensorCopy, NeedsAMapInGlobalMemory) {
  expect_finding(with_map(load_through("%out", 0)), "tensor-map", "ever written");
  expect_finding(with_map("add.u64 %rd0, %out, 16;" + load_through("%rd0", 0)), "misaligned", "64");
  expect_finding(with_map("cvta.shared.u64 %rd0, tile;" + load_through("%rd0", 0)), "tensor-map",
                 "is in shared memory");
}

TEST(TensorCopy, HugeBoxIsRefusedWithoutBeingWalked) {
  std::string body = "tensormap.replace.tile.rank.b1024.b32 [%map], 4;";
  for (int dim = 0; dim < 5; ++dim) {
    body += fmt::format("tensormap.replace.tile.box_dim.b1024.b32 [%map], {}, 256;", dim);
  }
  body += R"(fence.proxy.tensormap::generic.release.gpu;
      fence.proxy.tensormap::generic.acquire.gpu [%map], 128;
      cp.async.bulk.tensor.5d.global.shared::cta.bulk_group [%map, {0, 0, 0, 0, 0}], [tile];)";
  expect_finding(with_map(body), "out-of-bounds", "4398046511104 bytes");
}

TEST(TensorCopy, WrongReductionListsTheTypesThatWork) {
  Snippet snippet = with_map(
      "cp.reduce.async.bulk.tensor.2d.global.shared::cta.xor.bulk_group [%map, {0, 0}], [tile];");
  snippet.tensor_maps[0].spec.dtype = TensorType::kI64;
  expect_finding(snippet, "tensor-map", "is i64, but this reduction works only on u32, i32, u64");
}

TEST(TensorCopy, EachLaneIssuesItsOwn) {
  const Report report = run_snippet(with_map(R"(
      mov.u32 %r0, tile;
      mad.lo.u32 %r0, %thread, 128, %r0;
      mul.lo.u32 %r1, %thread, 2;
      add.u32 %r2, %thread, 100;
      st.shared.v4.u32 [%r0], {%r2, %r2, %r2, %r2};
      st.shared.v4.u32 [%r0 + 16], {0, 0, 0, 0};
      fence.proxy.async;
      cp.reduce.async.bulk.tensor.2d.global.shared::cta.add.bulk_group [%map, {0, %r1}], [%r0];
      cp.async.bulk.commit_group;
      cp.async.bulk.wait_group 0;)",
                                             2));
  EXPECT_THAT(
      report.buffer("tensor").as<std::uint32_t>(),
      ElementsAreArray({100, 101, 102, 103, 4, 5, 6, 7, 109, 110, 111, 112, 12, 13, 14, 15}));
}

constexpr const char* kPublish = R"(
    mov.u32 %r0, tile;
    mad.lo.u32 %r0, %thread, 4, %r0;
    st.shared.u32 [%r0], %thread;
    tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned
        [%out + 128], [tile], 128;)";

TEST(TensormapCopyFence, CopiesAllBytesWithAFullWarp) {
  const auto out = run_snippet(with_map(kPublish, 32)).buffer("out").as<std::uint32_t>();
  for (unsigned word = 0; word < 64; ++word) EXPECT_EQ(out[word], word < 32 ? 0 : word - 32);
  EXPECT_EQ(error_kinds(run_snippet(with_map(kPublish, 16))), "divergence");
}

TEST(TensorForms, RejectWhatPtxasRejects) {
  for (const char* body : {
           "tensormap.replace.tile.box_dim.b1024.b32 [%map], 5, 1;",
           "tensormap.replace.tile.elemtype.b1024.b32 [%map], 13;",
           "tensormap.replace.tile.fill_mode.b1024.b32 [%map], %r0;",
           "cp.async.bulk.prefetch.tensor.2d.L2.global [%map, {0}];",
           "cp.async.bulk.prefetch.tensor.3d.L2.global.im2col [%map, {0, 0, 0}];",
           "cp.async.bulk.prefetch.tensor.2d.L2.global.im2col [%map, {0, 0}], {0};",
       }) {
    EXPECT_THROW(run_snippet(with_map(body)), InputError) << body;
  }
}

}  // namespace
}  // namespace gpusim::test
