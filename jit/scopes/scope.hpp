// What `fuse` and `record` share: they take a thread's calls as statements, and join them into few evaluations.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "jit/scopes/pending.hpp"

namespace fuselage::detail::jit {

class scope {
 public:
  /// While it lives, a scope takes the calling thread's statements. With null, they run at once.
  class entry {
   public:
    explicit entry(scope* entered);
    entry(const entry&) = delete;
    entry& operator=(const entry&) = delete;
    ~entry();

   private:
    scope* outer_;
  };

  scope();
  scope(const scope&) = delete;
  scope& operator=(const scope&) = delete;
  virtual ~scope() = default;

  /// The calling thread's, or null.
  static scope* current();

  /// As `detail::reserve`, `detail::run` and `detail::run_to_host`.
  virtual storage reserve(const layout& element, std::int64_t length, device where);
  virtual void run(std::span<const node_ptr> roots, const options& how, storage* results) = 0;
  virtual void run_to_host(const node_ptr& root, void* to) = 0;

  /// Whether a copy to or from these items is to be deferred, by `assign` or `clear`.
  virtual bool defers(const layout& element, const view& items) const = 0;
  void assign(node_ptr value, const view& to);
  void clear(const layout& element, const view& to);

  /// Whether a deferred write reads or writes these items.
  bool has_work_on(const layout& element, const view& items) const;

  // The runtime calls these before a read, a write or a wait that it cannot defer.
  virtual void before_reading(const layout& element, const view& items) = 0;
  virtual void before_overwriting(const layout& element, const view& items) = 0;
  virtual void before_waiting() = 0;

  /// The user has this address as a raw pointer, or with `is_taken` is about to be given it.
  virtual void expose(const void* address, bool is_taken) = 0;

  /// Whether the wait after the last statement, or for these items, can be left to the evaluation that runs it.
  virtual bool defers_wait() = 0;
  virtual bool defers_check(const layout& element, const view& items) = 0;

  /// Carries out all deferred writes, and stores each vector that is alive. The reason is for the log of `fuse`.
  void flush(const char* reason = "");

 protected:
  /// A statement whose inputs have been replaced by deferred values, or by memory as it is now.
  struct resolved {
    std::vector<node_ptr> roots;
    std::shared_ptr<lineage> from;
    std::vector<const pending_write*> used = {};  ///< The writes that it reads. Valid until `pending_` changes.
    std::vector<pending_write> written = {};      ///< The ranges that it writes; their `value` is null.
  };

  /// Runs or records an evaluation.
  virtual void carry_out(std::vector<pending_write> writes, const char* reason) = 0;
  virtual void make_stored(const block_ptr& placeholder) = 0;

  /// Called for each statement that has been deferred.
  virtual void after_adding(const statement& added, const resolved& as) = 0;

  /// Makes a new vector for each result, and defers the stores to them.
  void defer(const statement& given, storage* results);

  /// Runs first what the statement cannot share an evaluation with.
  resolved resolve(const statement& given);

  void run_pending(const pending_writes::filter& is_wanted, const char* reason);
  void run_statement(const resolved& added, const char* reason);

  /// Calls `make_stored` for each destination that has no memory yet.
  void store_destinations(const std::vector<pending_write>& writes);

  /// Carries out the writes to a range, and with `and_readers` those that read it. Its block is then stored.
  void settle(const memory_range& range, bool and_readers, const char* reason);

  std::uint64_t serial() const { return serial_; }

  pending_writes pending_;

 private:
  void add(const statement& given);
  void add_assignment(const node_ptr& root, const std::shared_ptr<lineage>& from);
  std::vector<node_ptr> as_assignments(const node_ptr& effect) const;
  void limit_batch(const statement& next);
  void clear_the_way(const statement& given);

  std::uint64_t serial_;
  std::vector<std::weak_ptr<block>> placeholders_;

  // Since there was last nothing pending.
  std::size_t statements_ = 0;
  std::size_t nodes_ = 0;
  fusion::digest first_key_{};
};

}  // namespace fuselage::detail::jit
