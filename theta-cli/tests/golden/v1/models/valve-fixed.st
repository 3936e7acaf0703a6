(* A motor valve. A button starts the motor, which runs until the limit switch or Stop.
   The two contactors must never be on together:

       theta check examples/valve-fixed.st --property 'NOT (Open AND Close)' *)
FUNCTION_BLOCK Valve
VAR_INPUT
    OpenButton, CloseButton, Stop : BOOL;
    IsOpen, IsClosed : BOOL;
END_VAR
VAR_OUTPUT
    Open, Close : BOOL;
END_VAR

Open := (Open OR OpenButton AND NOT CloseButton) AND NOT IsOpen AND NOT Stop AND NOT Close;
Close := (Close OR CloseButton AND NOT OpenButton) AND NOT IsClosed AND NOT Stop AND NOT Open;
END_FUNCTION_BLOCK
