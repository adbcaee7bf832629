package dev.treadle.diagnostics;

/** Something that stays switched on until this is closed. */
public interface Registration extends AutoCloseable {
    /** Switches it off, unless another user has it on. A second call does nothing. */
    @Override
    void close();
}
