package proxy

import "belay/inspect/policy"

// FollowPolicy puts each change of the policy's file in force, until the server
// has shut down. Report gets the new policy, or why the old one stays.
func (s *Server) FollowPolicy(report func(*policy.Policy, error)) {
	go s.inspector.FollowPolicy(s.life, report)
}
