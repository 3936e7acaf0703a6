// The fill level of a queue with four places. It takes a fifth item when a push and a pop come together.
module fifo(input clock, input push, input pop);
    reg [2:0] level = 0;

    always @(posedge clock)
        if (push && (level < 4 || pop)) level <= level + 1;
        else if (pop && level > 0) level <= level - 1;

    always @* assert (level <= 4);
endmodule
