#include "tests/analysis/mutation/product_chain.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <string>
#include <vector>

#include "tests/analysis/mutation/statements.h"

namespace gpusim::test {
namespace {

bool is_register_fence(const Statement& one) { return one.mnemonic.starts_with("wgmma.fence"); }
bool is_product(const Statement& one) { return one.mnemonic.starts_with("wgmma.mma_async"); }

std::set<std::string> words_of(std::string_view text) {
  constexpr std::string_view kSeparators = " \t\n,;{}[]|+";
  std::set<std::string> words;
  for (std::size_t at = 0;
       (at = text.find_first_not_of(kSeparators, at)) != std::string_view::npos;) {
    const std::size_t end = std::min(text.find_first_of(kSeparators, at), text.size());
    words.emplace(text.substr(at, end - at));
    at = end;
  }
  return words;
}

/// The accumulators, and A if it is in registers.
std::set<std::string> registers_of(const Statement& product) {
  return words_of(std::string_view(product.operands).substr(0, product.operands.rfind('}')));
}

}  // namespace

bool is_amid_product_chain(std::string_view module, int line, const ProductOrder& order) {
  const std::vector<Statement> all = statements_of(module);
  const auto fence = std::find_if(all.begin(), all.end(), [&](const Statement& one) {
    return one.line == line && is_register_fence(one);
  });
  const auto first = std::find_if(std::reverse_iterator(fence), all.rend(), is_register_fence);
  if (fence == all.end() || first == all.rend() || first->guard != first->begin) return false;
  const auto next_fence = std::find_if(fence + 1, all.end(), is_register_fence);
  const auto last = std::find_if(std::reverse_iterator(next_fence), first, is_product);
  if (last == first) return false;

  const std::set<std::string> registers = registers_of(*last);
  const auto keeps_chain = [&](const Statement& one) {
    if (is_product(one)) return one.mnemonic == last->mnemonic && registers_of(one) == registers;
    const std::set<std::string> words = words_of(one.operands);
    return std::none_of(words.begin(), words.end(),
                        [&](const std::string& word) { return registers.contains(word); });
  };
  const auto follows_chain = [&](const Statement& one) {
    const auto before = order.find(one.line);
    return before == order.end() ||
           (*before->second.begin() >= first->line && *before->second.rbegin() <= last->line);
  };
  return std::all_of(last, first, keeps_chain) && std::all_of(fence, next_fence, follows_chain);
}

}  // namespace gpusim::test
