export const ROUTINE = {};
export const HARMFUL = {};
