export type Type = string | any[];
export declare class RunyardError extends Error {
    code: string;
    name: string;
    constructor(message: string, code?: string);
}
export declare function wrap<Name extends keyof import("./contract.js").Contract>(name: Name, raw: any): import("./contract.js").Contract[Name];
