package dev.treadle.sync;

import dev.treadle.internal.jdk.GarbageCollections;
import dev.treadle.internal.jdk.JavaBase;
import dev.treadle.internal.sync.PoolShards;
import java.lang.ref.WeakReference;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Go's {@code sync.Pool}: a cache of interchangeable objects, such as buffers, with a shard for each P. A {@code ThreadLocal}
 * cannot do this for goroutines, since each has its own. It may drop any item, and drops those that go unused for two
 * garbage collections, so it does not suit items that must be closed.
 *
 * @param <T> the items
 */
public final class Pool<T> {
    private final Supplier<? extends T> factory;
    private final AtomicReference<@Nullable PoolShards<T>> current = new AtomicReference<>();
    /** The items that were here at the last garbage collection. The next one frees them. */
    private volatile WeakReference<@Nullable PoolShards<T>> previous = new WeakReference<>(null);

    /** Creates an empty pool, which has {@code factory} make an item whenever it has none. */
    public Pool(Supplier<? extends T> factory) {
        this.factory = Objects.requireNonNull(factory, "the factory is null");
        JavaBase.open();
        GarbageCollections.prepare();
    }

    /** Removes and returns an item, in the state that it was put in, or returns a new one. */
    public T get() {
        PoolShards<T> shards = current.get();
        T item = shards == null ? null : shards.take();
        if (item != null) return item;
        shards = previous.get();
        item = shards == null ? null : shards.take();
        return item != null ? item : Objects.requireNonNull(factory.get(), "the pool's factory returned null");
    }

    /** Offers an item, which the caller must not use afterwards. Null is ignored. */
    public void put(@Nullable T item) {
        if (item == null) return;
        PoolShards<T> shards = current.get();
        (shards != null ? shards : open()).put(item);
    }

    private PoolShards<T> open() {
        var fresh = new PoolShards<T>();
        PoolShards<T> other = current.compareAndExchange(null, fresh);
        if (other != null) return other;
        try {
            GarbageCollections.afterNext(this::age);
        } catch (OutOfMemoryError | StackOverflowError e) {
            current.set(null); // Nothing would ever empty these shards.
        }
        return fresh;
    }

    private void age() {
        PoolShards<T> aged = current.getAndSet(null); // First, in case memory runs out.
        previous = new WeakReference<>(aged);
    }
}
