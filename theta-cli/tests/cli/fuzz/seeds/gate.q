// Two cars at a gate.
E<> Car(0).In and Car(1).x > 3
A[] book.count <= N imply now >= 0
/* Liveness */
Car(0).Near --> Car(1).In
