// The all-gathers at which the ranks of a communicator meet. A rank that destroys the communicator, or ends MPI, joins
// one more without waiting for it. So a rank that goes on alone, as under `if (rank == 0)`, learns of it and does not
// hang.
#pragma once

#include <mpi.h>

#include <fuselage/detail/shards.hpp>
#include <list>
#include <vector>

namespace fuselage::detail::jit {

bool has_mpi_ended();

class meetings {
 public:
  /// Duplicates the communicator.
  explicit meetings(MPI_Comm users);
  meetings(const meetings&) = delete;
  meetings& operator=(const meetings&) = delete;
  ~meetings();

  MPI_Comm communicator() const { return state_->all; }

  /// As `ranks::all_gather`.
  std::vector<ranks::frame> all_gather(const ranks::frame& own);

 private:
  /// It outlives this object, until the last all-gather is over.
  struct state {
    MPI_Comm all = MPI_COMM_NULL;
    std::vector<ranks::frame> frames = {};
    MPI_Request last = MPI_REQUEST_NULL;
    bool is_over = false;  ///< A rank has left, so there are no more meetings.
    bool has_owner = true;

    void start(const ranks::frame& own);
    void leave();
  };

  static std::list<state>& all_states();
  static int before_finalize(MPI_Comm, int, void*, void*);

  state* state_;
};

}  // namespace fuselage::detail::jit
