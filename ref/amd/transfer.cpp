#include "ref/amd/transfer.h"

#include <bit>

namespace gpusim::ref::amd {
namespace {

/// Fills `width` bytes with what a lane reads, and its sign or zeros.
void read_widened(Payload payload, const Memory& memory, Reach reach, Place to, unsigned width) {
  std::uint8_t byte = 0;
  for (unsigned i = 0; i < width; ++i) {
    const std::uint8_t filler = payload.is_signed && byte >= 0x80 ? 0xFF : 0;
    byte = i >= payload.bytes ? filler : i < reach.bytes ? memory.at(reach.offset + i) : 0;
    to.memory.at(to.offset + i) = byte;
  }
}

Place registers_of(Payload payload, Memory& registers, std::size_t access) {
  return {registers,
          4 * access * payload.registers() + (payload.part == Payload::kHighHalf ? 2 : 0)};
}

void move_bytes(Place from, Place to, unsigned count) {
  for (unsigned i = 0; i < count; ++i)
    to.memory.at(to.offset + i) = from.memory.at(from.offset + i);
}

/// The lane that fetches element `j` of lane `l`.
unsigned fetching_lane(Chip chip, unsigned element_bits, unsigned l, unsigned j) {
  if (chip != Chip::kGfx1250) {
    if (element_bits == 16) return (l & 48) + 4 * j + (l >> 2 & 3);
    return element_bits == 8 ? (l & 48) + 2 * j + (l >> 3 & 1) : (l & 48) + j;
  }
  if (element_bits == 16) return (l & 24) + j;
  if (element_bits == 8) return (l & 16) + 4 * (l >> 3 & 1) + (j & 3) + 8 * (j >> 2);
  if (element_bits == 6) return 4 * (l >> 4) + (j & 3) + 8 * (j >> 2);
  return 8 * (l >> 4) + (j & 7) + 16 * (j >> 3);
}

/// Within 32 lanes.
unsigned swizzle_source(unsigned pattern, unsigned lane) {
  const unsigned low = pattern & 31;
  const unsigned middle = pattern >> 5 & 31;
  if (pattern >= 0xE000) {
    unsigned reversed = 0;
    for (unsigned bit = 0; bit < 5; ++bit) reversed |= (lane >> bit & 1) << (4 - bit);
    return reversed >> std::popcount(low) | (lane & low);
  }
  if (pattern >= 0xC000) {
    const unsigned rotated = ((pattern & 0x400) != 0 ? lane - middle : lane + middle) % 32;
    return (lane & low) | (rotated & ~low);
  }
  if (pattern >= 0x8000) return lane / 4 * 4 + (pattern >> 2 * (lane % 4) & 3);
  return ((lane & low) | middle) ^ (pattern >> 10);
}

/// `source(lane)` is the lane that it reads, which gives zero unless it is `readable`.
template <class Source>
Dwords gather_lanes(const Exchange& exchange, Exec readable, Source source) {
  Dwords result = exchange.old;
  for (unsigned lane = 0; lane < result.size(); ++lane) {
    if (!is_on(exchange.exec, lane)) continue;
    result[lane] = is_on(readable, source(lane)) ? exchange.data.at(source(lane)) : 0;
  }
  return result;
}

unsigned lane_at(const Exchange& exchange, std::uint32_t address) {
  return (address + exchange.immediate) / 4 % exchange.data.size();
}

}  // namespace

void load(Payload payload, Memory& memory, const Reaches& reaches, Memory& registers) {
  const unsigned width = payload.part == Payload::kWhole ? 4 * payload.registers() : 2;
  for (std::size_t i = 0; i < reaches.size(); ++i) {
    if (const auto& reach = reaches[i]) {
      read_widened(payload, memory, *reach, registers_of(payload, registers, i), width);
    }
  }
}

void store(Payload payload, Memory& memory, const Reaches& reaches, Memory& registers) {
  for (std::size_t i = 0; i < reaches.size(); ++i) {
    if (const auto& reach = reaches[i]) {
      move_bytes(registers_of(payload, registers, i), {memory, reach->offset}, reach->bytes);
    }
  }
}

void load_transposed(Chip chip, unsigned element_bits, Memory& memory, const Reaches& reaches,
                     Memory& registers) {
  const std::size_t bytes = registers.size() / reaches.size();
  const std::size_t elements = 8 * bytes / element_bits;
  const auto element = [&](std::size_t index) { return Field{index * element_bits, element_bits}; };
  for (unsigned lane = 0; lane < reaches.size(); ++lane) {
    for (unsigned j = 0; j < elements; ++j) {
      const Reach fetch = reaches.at(fetching_lane(chip, element_bits, lane, j)).value();
      element(j).set({registers, lane * bytes},
                     element(lane % elements).get({memory, fetch.offset}));
    }
  }
}

void load_to_lds(Payload payload, Memory& memory, const Reaches& reaches, Place start) {
  const std::size_t stride = payload.bytes <= 4 ? 4 : 16;
  for (std::size_t lane = 0; lane < reaches.size(); ++lane) {
    if (const auto& reach = reaches[lane]) {
      read_widened(payload, memory, *reach, start + lane * stride, 4 * payload.registers());
    }
  }
}

void copy(Place from, const Reaches& sources, Place to, const Reaches& destinations) {
  for (std::size_t lane = 0; lane < sources.size(); ++lane) {
    const auto& source = sources[lane];
    const auto& destination = destinations.at(lane);
    // A load that is aimed beyond the LDS is dropped.
    if (!source || !destination || destination->offset >= to.memory.size()) continue;
    move_bytes(from + source->offset, to + destination->offset, source->bytes);
  }
}

Dwords permute(const Exchange& exchange, const Dwords& addresses) {
  Exchange sent = exchange;
  sent.data.assign(sent.data.size(), 0);
  for (unsigned lane = 0; lane < addresses.size(); ++lane) {
    if (is_on(exchange.exec, lane)) sent.data[lane_at(sent, addresses[lane])] = exchange.data[lane];
  }
  return gather_lanes(sent, sent.exec, [](unsigned lane) { return lane; });
}

Dwords permute_backwards(const Exchange& exchange, const Dwords& addresses, bool reads_all_lanes) {
  return gather_lanes(exchange, reads_all_lanes ? ~Exec{0} : exchange.exec,
                      [&](unsigned lane) { return lane_at(exchange, addresses[lane]); });
}

Dwords swizzle(const Exchange& exchange) {
  return gather_lanes(exchange, exchange.exec, [&](unsigned lane) {
    return lane / 32 * 32 + swizzle_source(exchange.immediate, lane % 32);
  });
}

}  // namespace gpusim::ref::amd
