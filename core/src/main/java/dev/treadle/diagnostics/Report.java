package dev.treadle.diagnostics;

/** A result in the two forms that {@code treadle}'s commands print. Only Treadle implements it. */
public interface Report {
    /** Returns one JSON object. Later releases may add members. */
    String toJson();

    /** Returns text for people. Control characters in the program's own names are made harmless. */
    @Override
    String toString();
}
