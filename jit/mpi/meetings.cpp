#include "jit/mpi/meetings.hpp"

#include <algorithm>
#include <mutex>

namespace fuselage::detail::jit {
namespace {

constexpr ranks::frame absent{};
std::mutex states_lock;

}  // namespace

bool has_mpi_ended() {
  int has_ended = 0;
  MPI_Finalized(&has_ended);
  return has_ended != 0;
}

std::list<meetings::state>& meetings::all_states() {
  static auto* const all = [] {
    // MPI_Finalize starts by deleting the attributes of MPI_COMM_SELF, while MPI still works.
    int key = 0;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, before_finalize, &key, nullptr);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr);
    return new std::list<state>;
  }();
  return *all;
}

int meetings::before_finalize(MPI_Comm, int, void*, void*) {
  const std::scoped_lock held(states_lock);
  for (state& each : all_states()) each.leave();
  for (state& each : all_states()) MPI_Wait(&each.last, MPI_STATUS_IGNORE);
  return MPI_SUCCESS;
}

void meetings::state::start(const ranks::frame& own) {
  MPI_Iallgather(own.data(), sizeof own, MPI_BYTE, frames.data(), sizeof own, MPI_BYTE, all, &last);
}

void meetings::state::leave() {
  if (!is_over) start(absent);
  is_over = true;
}

meetings::meetings(MPI_Comm users) {
  state made;
  MPI_Comm_dup(users, &made.all);
  MPI_Comm_set_errhandler(made.all, MPI_ERRORS_ARE_FATAL);
  int size = 0;
  MPI_Comm_size(made.all, &size);
  made.frames.resize(size);
  const std::scoped_lock held(states_lock);
  state_ = &all_states().emplace_back(std::move(made));
}

meetings::~meetings() {
  if (has_mpi_ended()) return;
  const std::scoped_lock held(states_lock);
  state_->leave();
  state_->has_owner = false;
  all_states().remove_if([](state& each) {
    int is_done = 0;
    if (!each.has_owner) MPI_Test(&each.last, &is_done, MPI_STATUS_IGNORE);
    if (is_done != 0) MPI_Comm_free(&each.all);
    return is_done != 0;
  });
}

std::vector<ranks::frame> meetings::all_gather(const ranks::frame& own) {
  if (!state_->is_over) {
    state_->start(own);
    MPI_Wait(&state_->last, MPI_STATUS_IGNORE);
    state_->is_over = std::ranges::count(state_->frames, absent) > 0;
  }
  return state_->frames;
}

}  // namespace fuselage::detail::jit
