// The ranks of an MPI communicator. MPI carries small values, and items too unless each rank has a GPU of its own.
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <fuselage/error.hpp>
#include <fuselage/mpi.hpp>
#include <vector>

#include "jit/devices.hpp"
#include "jit/log.hpp"
#include "jit/mpi/machine.hpp"
#include "jit/mpi/meetings.hpp"
#include "jit/mpi/nccl.hpp"

namespace fuselage {
namespace detail::jit {
namespace {

void start_mpi() {
  if (has_mpi_ended()) throw error("an fl::mpi::communicator is made after MPI_Finalize. Make it before.");
  int has_started = 0;
  MPI_Initialized(&has_started);
  if (has_started != 0) return;
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
  // A rank that fails must not wait for the others. Its launcher then ends them.
  const auto end = [](int status, void*) {
    if (status == 0 && !has_mpi_ended()) MPI_Finalize();
  };
  on_exit(end, nullptr);
}

class mpi_ranks final : public ranks {
 public:
  explicit mpi_ranks(MPI_Comm users) : meetings_(users) {
    MPI_Comm_rank(all_, &rank_);
    MPI_Comm_size(all_, &size_);
    if (share_machine(all_)) nccl_gpu_ = default_device();
  }

  int rank() const override { return rank_; }
  int size() const override { return size_; }

  std::vector<frame> all_gather(const frame& own) override {
    if (has_mpi_ended()) throw error("shards are evaluated after MPI_Finalize. Call that when they are done with.");
    return meetings_.all_gather(own);
  }

  void exchange(std::span<const message> sent, std::span<const message> received, device where) override try {
    if (!where.is_gpu()) return exchange_on_host(sent, received);
    if (!nccl_gpu_) return exchange_through_host(sent, received, *state_of(where).engine);
    if (!nccl_) nccl_ = connect_nccl(all_, where);
    nccl_->exchange(sent, received);
  } catch (const std::exception& failure) {
    say(fmt::format("rank {} failed while others were waiting for its items, and ends the job: {}", rank_,
                    failure.what()));
    MPI_Abort(all_, 1);
  }

  const char* carrier(device where) const override {
    if (!where.is_gpu()) return "MPI";
    if (nccl_gpu_.value_or(where) != where) {
      throw error(fmt::format("a shard is on {}, but this rank's GPU is {}. Put it on fl::default_device().",
                              where.name(), nccl_gpu_->name()));
    }
    return nccl_gpu_ ? "NCCL" : "MPI, through pinned memory";
  }

 private:
  /// MPI counts in ints, so a long message goes in pieces.
  void exchange_on_host(std::span<const message> sent, std::span<const message> received) {
    constexpr std::size_t piece_bytes = std::size_t{1} << 30;
    std::vector<MPI_Request> requests;
    const auto post = [&](std::span<const message> messages, const auto& start) {
      for (int step = 0; step < size_; ++step) {
        const int peer = (rank_ + step) % size_;
        for (std::size_t done = 0; done < messages[peer].bytes; done += piece_bytes) {
          const auto bytes = static_cast<int>(std::min(piece_bytes, messages[peer].bytes - done));
          start(static_cast<char*>(messages[peer].first) + done, bytes, MPI_BYTE, peer, 0, all_,
                &requests.emplace_back());
        }
      }
    };
    post(received, MPI_Irecv);
    post(sent, MPI_Isend);
    MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
  }

  /// In step k, each rank sends to the kth after it and receives from the kth before it, a buffer at a time.
  void exchange_through_host(std::span<const message> sent, std::span<const message> received, backend& gpu) {
    constexpr std::size_t buffer_bytes = 8 << 20;
    if (!pinned_) pinned_ = gpu.allocate_shared(2 * buffer_bytes);
    char* const outgoing = static_cast<char*>(pinned_.get());
    char* const incoming = outgoing + buffer_bytes;
    if (sent[rank_].bytes > 0) gpu.start_copy(received[rank_].first, sent[rank_].first, sent[rank_].bytes);
    for (int step = 1; step < size_; ++step) {
      const int to = (rank_ + step) % size_;
      const int from = (rank_ + size_ - step) % size_;
      for (std::size_t done = 0; done < std::max(sent[to].bytes, received[from].bytes); done += buffer_bytes) {
        const auto piece_of = [&](const message& whole) {
          return static_cast<int>(std::min(buffer_bytes, whole.bytes - std::min(whole.bytes, done)));
        };
        const int out = piece_of(sent[to]);
        const int in = piece_of(received[from]);
        if (out > 0) gpu.copy(outgoing, static_cast<char*>(sent[to].first) + done, out);
        MPI_Sendrecv(outgoing, out, MPI_BYTE, out > 0 ? to : MPI_PROC_NULL, 0, incoming, in, MPI_BYTE,
                     in > 0 ? from : MPI_PROC_NULL, 0, all_, MPI_STATUS_IGNORE);
        if (in > 0) gpu.copy(static_cast<char*>(received[from].first) + done, incoming, in);
      }
    }
  }

  meetings meetings_;
  MPI_Comm all_ = meetings_.communicator();
  int rank_ = 0;
  int size_ = 0;
  std::optional<device> nccl_gpu_;      ///< Set if NCCL carries the items that are on GPUs.
  std::unique_ptr<nccl_channel> nccl_;  ///< Connecting takes seconds, so it waits for the first exchange.
  std::shared_ptr<void> pinned_;
};

}  // namespace
}  // namespace detail::jit

mpi::communicator::communicator(MPI_Comm users) {
  detail::jit::start_mpi();
  if (users == MPI_COMM_NULL)
    throw error("an fl::mpi::communicator is given MPI_COMM_NULL. Make it only on the ranks that take part.");
  int joins_two_groups = 0;
  MPI_Comm_test_inter(users, &joins_two_groups);
  if (joins_two_groups != 0)
    throw error("an fl::mpi::communicator is given an intercommunicator. Join its groups with MPI_Intercomm_merge.");
  group_ = std::make_shared<detail::jit::mpi_ranks>(users);
}

}  // namespace fuselage
