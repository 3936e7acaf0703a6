TYPE
    Mode : (Idle, Fill, Drain) := Idle;
    Level : INT (0..100);
    Gauge : STRUCT value : Level := 5; marks : ARRAY [1..2, 0..1] OF BYTE := [2(16#0F), 1, 2]; END_STRUCT;
END_TYPE
FUNCTION Clamp : INT
VAR_INPUT x : INT; END_VAR
VAR_IN_OUT calls : DINT; END_VAR
calls := calls + 1;
Clamp := LIMIT(0, x, 100);
END_FUNCTION
PROGRAM Tank
VAR_INPUT start : BOOL R_EDGE; END_VAR
VAR CONSTANT Steps : INT := 2 ** 1; END_VAR
VAR
    stop AT %IX0.1 : BOOL;
    state : Mode; g : Gauge; wait : TON; i : INT; calls : DINT; flow : REAL := 1.5E0;
END_VAR
wait(IN := start, PT := T#1s500ms, Q => g.marks[1, 0].3);
CASE state OF
    Idle: IF start THEN state := Mode#Fill; ELSIF stop THEN RETURN; END_IF;
    Fill, Drain: g.value := Clamp(x := g.value + REAL_TO_INT(flow), calls := calls);
ELSE ;
END_CASE;
FOR i := 1 TO Steps BY 1 DO g.marks[i, 1] := ROL(g.marks[i, 1], 1) XOR BYTE#2; END_FOR;
REPEAT i := i - MUX(0, 1, 2); UNTIL i MOD 2 = 0 END_REPEAT;
WHILE stop DO EXIT; END_WHILE;
//#ASSERT g.value < 6 OR PREV(stop) : Low
END_PROGRAM
