package dev.treadle.diagnostics;

/** A result in the two forms that {@code treadle}'s commands print. Only Treadle implements it. */
public interface Report {
    /** Returns one JSON object. Later releases may add members. */
    String toJson();

    /** Returns text for people, in which no control character of the program's is live. */
    @Override
    String toString();
}
