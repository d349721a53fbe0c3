// Answers queries for ranks. In step 0 a task takes many lines: it answers for the short ones, and lists the rest for
// the later steps.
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

  template <int Ranks, class Line>
  FL_INLINE auto pool_for(Line& line) const {
    return serial_pool<Room, Ranks, Line>{line, static_cast<cell<candidate<typename Line::item>>*>(work.shared_memory)};
  }

  template <class F>
  static FL_INLINE u64 from_one(const F& f) {
    return f();
  }
};

template <int Room, int Ranks, answers Kind, class Buffers, class Before, class Query>
FL_INLINE void take_step(const task& work, const rank_steps<Room, Ranks, Kind, Buffers, Before, Query>& steps) {
  const task_team<Room> team{work};
  if (steps.now.step > 0) return steps.take_later_step(team);

  constexpr int together = rank_steps<Room, Ranks, Kind, Buffers, Before, Query>::together;
  const auto [first, last] = share_of(work, steps.queries / together);
  for (i64 number = first * together; number < last * together; number += together) {
    const auto wanted = steps.query_at(number);
    auto line = steps.line_for(wanted, number);
    auto pool = team.template pool_for<together>(line);
    if (wanted.length <= Room) {
      answer_whole(pool, queries_from(wanted, steps.query_at, number), steps.buffers.consume);
    } else {
      steps.list(number);
    }
  }
}

template <int Items, int Ranks, answers Kind, class Buffers, class Before, class Query>
FL_INLINE void select_ranks(const task& work, const launch& now, const Buffers& buffers, const Before& before,
                            i64 queries, const Query& query_at) {
  take_step(work, rank_steps<Items * pass_threads, Ranks, Kind, Buffers, Before, Query>{now, buffers, before, query_at,
                                                                                        queries});
}

}  // namespace fuselage::parts
