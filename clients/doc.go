// Package clients holds no code. Its tests run real SDKs and frameworks through
// belay, against stand-ins for the models and the tools.
//
// The agents are programs in testdata, which .ci/steps/clients and
// .ci/steps/go-sdks install. The Go one is a module of its own, so that the
// huge model SDKs stay out of belay's own builds.
package clients
