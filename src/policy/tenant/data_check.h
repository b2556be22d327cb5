#pragma once

#include <string>

#include "model/json.h"
#include "model/observation.h"
#include "model/site.h"

namespace edgewise {

// Judges how far one tenant's samples can be trusted.
class DataCheck {
 public:
  enum class Trust : std::uint8_t {
    fresh,
    quiet,    // too little is known to shrink it by, but nothing suggests a hidden load
    suspect,  // its pods are busy with no requests, which a backlog can explain for a moment
    missing,
  };

  // With `counts_requests`, the tenant's method would shrink it on a false zero.
  DataCheck(const Site& site, const Tenant& tenant, bool counts_requests, const Json& state);

  void judge(const TenantObservation& seen);
  void note_gap();  // for steps that were never taken

  Trust trust() const { return trust_; }
  std::string fault(const TenantObservation& seen) const;
  bool is_doubtful() const { return trust_ == Trust::suspect || trust_ == Trust::missing; }
  bool is_sure() const;   // it has been good for several steps in a row
  bool is_blind() const;  // it has been doubtful for so long that every server is to be started
  bool is_unusable() const { return trust_ == Trust::missing || is_blind(); }
  bool has_seen(Seconds window_s) const { return is_sure() && fresh_for_s_ > window_s; }

  Json state() const;

 private:
  Trust trust_in(const TenantObservation& seen) const;
  bool is_idle(const TenantObservation& seen) const;

  const Tenant* tenant_;
  Seconds interval_s_;
  bool counts_requests_;
  Trust trust_ = Trust::fresh;
  int good_steps_ = 0;  // these three count from the last change
  int doubtful_steps_ = 0;
  Seconds fresh_for_s_ = 0;
};

}  // namespace edgewise
