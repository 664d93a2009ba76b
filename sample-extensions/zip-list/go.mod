module extension

go 1.25

require (
	go.bytecodealliance.org/pkg v0.2.3
	pinfold v0.0.0
)

// `pinfold build` puts these in place.
replace (
	go.bytecodealliance.org/pkg => ./.pinfold-sdk/go-runtime
	pinfold => ./.pinfold-sdk/guest-sdk/go/src
)
