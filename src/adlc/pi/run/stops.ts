/** How a step ends: with what the model must do before the run goes further, or with `GO_ON`. */
export type Stop = string | undefined;

export const GO_ON = undefined;
export const FIX_AND_CALL_AGAIN = "Put that right, and call `next` again.";
export const FOR_THE_OPERATOR =
  "Only the operator can change tickets or rails. End with a line `TICKET-BLOCKED: <what is needed>`.";
