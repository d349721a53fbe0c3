// Answers queries for ranks. In step 0 a task takes many: it answers those on short lines, and lists the rest for the
// later steps.
#pragma once

#include "fusion/kernels/cpu/atomic.hpp"
#include "fusion/skeletons/multipass/device/tasks.hpp"
#include "fusion/skeletons/select/device/long_lines.hpp"
#include "fusion/skeletons/select/device/serial_pool.hpp"

namespace fuselage::parts {

template <int Room>
struct task_team {
  const task& work;

  FL_INLINE i64 number() const { return work.number; }
  FL_INLINE i64 count() const { return work.count; }

  template <class Line>
  FL_INLINE auto pool_for(Line& line) const {
    return serial_pool<Room, Line>{line, static_cast<cell<candidate<typename Line::item>>*>(work.shared_memory)};
  }

  template <class F>
  static FL_INLINE u64 from_one(const F& f) {
    return f();
  }
};

template <int Items, int Reads, answers Kind, class Buffers, class Before, class Query>
FL_INLINE void select_ranks(const task& work, const launch& now, const Buffers& buffers, const Before& before,
                            i64 queries, const Query& query_at) {
  constexpr int room = Items * pass_threads;
  const rank_steps<room, Reads, Kind, Buffers, Before, Query> steps{now, buffers, before, query_at, queries};
  const task_team<room> team{work};
  if (now.step > 0) return steps.take_later_step(team);

  const auto [first, last] = share_of(work, queries);
  for (i64 number = first; number < last; ++number) {
    const rank_query wanted = query_at(number);
    auto line = steps.line_for(wanted, number);
    auto pool = team.pool_for(line);
    if (wanted.length <= room) {
      answer_whole(pool, wanted, buffers.consume);
    } else {
      steps.list(number);
    }
  }
}

}  // namespace fuselage::parts
