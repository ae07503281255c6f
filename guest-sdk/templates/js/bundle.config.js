// The host provides the sandbox's interfaces.
export default { external: [/^runyard:/] };
