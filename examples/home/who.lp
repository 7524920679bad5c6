% Sensors do not tell who does what. Given hosts(Room, Activity, Minute), each model is one way to explain them.

resident("Ada"; "Ben").
person(P) :- resident(P).
person("Visitor").

% Ada cannot climb the stairs, and everybody keeps out of the others' bedrooms.
upstairs("attic"; "study"; "bensRoom").
bedroom("adasRoom", "Ada"; "bensRoom", "Ben").
barred("Ada", R) :- upstairs(R).
barred(P, R) :- bedroom(R, Owner), resident(P), P != Owner.

{ does(P, R, A, T) : person(P), not barred(P, R) } = 1 :- hosts(R, A, T).

% Whoever starts something goes on with it, and no resident is in two rooms at once.
:- does(P, R, A, T), hosts(R, A, T + 1), not does(P, R, A, T + 1).
:- resident(P), does(P, R, _, T), does(P, S, _, T), R < S.

% Visitors are a last resort.
#minimize { 1, R, A, T : does("Visitor", R, A, T) }.

#defined hosts/3.
#show does/4.
