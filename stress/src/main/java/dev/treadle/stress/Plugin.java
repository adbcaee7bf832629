package dev.treadle.stress;

import java.util.function.LongSupplier;

/** A class with a slow initializer. {@link PluginLoader} loads copies of it, so it may use only the JDK. */
public final class Plugin implements LongSupplier {
    static final int TERMS = 50_000;

    private static final long SUM;

    static {
        long sum = 0;
        for (int term = 1; term <= TERMS; term++) sum += term;
        SUM = sum;
    }

    public Plugin() {}

    @Override
    public long getAsLong() {
        return SUM;
    }
}
