package dev.treadle.testing;

import dev.treadle.Channel;
import java.util.function.BooleanSupplier;

/** Keeps a P busy. A plain loop reaches no check, so it is suspended or detached. */
public final class Spin {
    private Spin() {}

    public static void until(BooleanSupplier done) {
        while (!done.getAsBoolean()) Thread.onSpinWait();
    }

    /** Reaches a check in each round. */
    public static void preemptiblyUntil(BooleanSupplier done) {
        Channel<String> nobody = Channel.unbuffered();
        while (!done.getAsBoolean()) nobody.trySend("check");
    }
}
