// The mbarrier object.
#pragma once

namespace gpusim::ref {

struct Mbarrier {
  /// No count may pass this, in either direction.
  static constexpr int kLimit = (1 << 20) - 1;

  /// What an arrival returns: the object as it was just before.
  struct Token {
    int phase = 0;
    int pending = 0;  ///< What pending_count gives.
  };

  explicit Mbarrier(int count) : expected(count), pending(count) {}

  Token arrive(int count);
  /// Also lowers what every later phase expects.
  Token arrive_drop(int count);
  void expect_tx(int bytes);
  void complete_tx(int bytes) { expect_tx(-bytes); }

  /// Defined for a token of this phase or of the one before.
  bool test_wait(Token token) const { return token.phase != phase; }
  /// The other parity is that of the phase before, which counts as complete even in phase 0.
  bool test_wait_parity(int parity) const { return parity != phase % 2; }

  int phase = 0;
  int expected = 0;
  int pending = 0;
  int tx_count = 0;

 private:
  void complete_phase_if_due();
};

}  // namespace gpusim::ref
