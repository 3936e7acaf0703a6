dtmc
const int N = 2;
const double p = 1/3;
const bool fair = false;
global turns : [0..3];
formula both = a = N & b = N;
module first
  a : [0..N];
  up : bool;
  [toss] a < N -> (fair ? 0.5 : p) : (a'=min(a+1, N)) + (fair ? 0.5 : 1-p) : (up'=!up);
  [] a = N & turns < pow(2, 1) -> (turns'=mod(turns + floor(1.5), 3));
endmodule
module second = first [a=b, up=down] endmodule
init a = 0 & b = 0 & turns = 0 & !up & (down <=> up) endinit
label "both" = both;
rewards "tosses" [toss] true : 1; a > 0 : 2.5e-1; endrewards
