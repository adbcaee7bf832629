package dev.treadle;

import java.util.Spliterator;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Receives one value for each that is asked for. The JDK's spliterators split by reading ahead, which would lose values. */
final class ChannelSpliterator<T> implements Spliterator<T> {
    private final Supplier<@Nullable T> receiveOrNull;

    ChannelSpliterator(Supplier<@Nullable T> receiveOrNull) {
        this.receiveOrNull = receiveOrNull;
    }

    @Override
    public boolean tryAdvance(Consumer<? super T> action) {
        var _ = Cases.handler(action);
        T value = receiveOrNull.get();
        if (value != null) action.accept(value);
        return value != null;
    }

    @Override
    public @Nullable Spliterator<T> trySplit() {
        return null;
    }

    @Override
    public long estimateSize() {
        return Long.MAX_VALUE;
    }

    @Override
    public int characteristics() {
        return ORDERED | NONNULL | CONCURRENT;
    }
}
