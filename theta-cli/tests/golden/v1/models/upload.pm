// A file goes up in chunks over a radio link. A lost chunk is sent again. When the link drops, the sender
// dials until it is back, and each failed call may make it give up.
dtmc

const int CHUNKS = 4;
const double LOSS = 0.2;

module sender
  sent : [0..CHUNKS];
  // 0 ready, 1 waiting for the receipt, 2 backing off, 3 dialling, 4 line busy, 5 given up
  phase : [0..5];

  [send] phase=0 & sent<CHUNKS -> (phase'=1);
  []     phase=1 -> 1-LOSS : (phase'=0) & (sent'=sent+1) + LOSS : (phase'=2);
  []     phase=2 -> 0.7 : (phase'=0) + 0.3 : (phase'=3);
  [dial] phase=3 -> 0.5 : (phase'=0) + 0.5 : (phase'=4);
  []     phase=4 -> 0.9 : (phase'=3) + 0.1 : (phase'=5);
  []     phase=5 | sent=CHUNKS -> true;
endmodule

label "stored" = sent=CHUNKS;
label "aborted" = phase=5;

rewards "packets"
  [send] true : 1;
endrewards
