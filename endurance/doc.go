// Package endurance holds the tests that put the real binary under load and
// faults. They run with BELAYTEST_FULL=1, briefly unless told otherwise:
//
//	BELAYTEST_FULL=1 go test -v -timeout 30m ./endurance -for 10m -copies 5
package endurance
