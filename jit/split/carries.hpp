// What the chunks of one pass leave for the later ones, by the request that it answers.
#pragma once

#include <deque>
#include <map>
#include <string>

#include "jit/split/part_runner.hpp"

namespace fuselage::detail::jit {

class carries {
 public:
  using request = fusion::split::request;

  explicit carries(part_runner& runner) : runner_(runner) {}

  /// Places the next chunk's items after those so far.
  void count(const request& asked, std::int64_t items, bool is_last_chunk);

  /// Takes in a chunk's items, and gives the range that is wanted. Those before it are dropped.
  node_ptr fetch(const request& asked, const node_ptr& items);

  void add_summary(const request& asked, const node& items);
  /// Those so far, end to end.
  node_ptr summaries(const request& asked);
  /// The answers to the requests for all summaries.
  std::map<fusion::split::request_id, node_ptr> totals();

 private:
  /// They wait on the host.
  struct summary_list {
    const layout* element = nullptr;
    bool is_total = false;
    std::string bytes = {};
    std::size_t shortened_bytes = 0;  ///< What the list had after it was last shortened.
  };

  part_runner& runner_;
  std::map<fusion::split::request_id, std::int64_t> counts_;
  std::map<fusion::split::request_id, std::deque<std::pair<fusion::split::interval, node_ptr>>> held_;
  std::map<fusion::split::request_id, summary_list> summaries_;
};

}  // namespace fuselage::detail::jit
