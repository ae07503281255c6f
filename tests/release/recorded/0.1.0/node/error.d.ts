export declare class RunyardError extends Error {
    readonly code: string;
    name: string;
    constructor(message: string, code: string);
}
