package dev.treadle.opentelemetry;

import io.opentelemetry.api.trace.Span;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Each open span's measurement. Spans are held weakly, since nothing makes a program end them. */
final class OpenSpans {
    private final Map<Key, GoroutineUsage> usages = new ConcurrentHashMap<>();
    private final ReferenceQueue<Span> abandoned = new ReferenceQueue<>();

    void put(Span span, GoroutineUsage usage) {
        for (Reference<? extends Span> gone = abandoned.poll(); gone != null; gone = abandoned.poll()) {
            usages.remove((Key) gone);
        }
        usages.put(new Key(span, abandoned), usage);
    }

    @Nullable
    GoroutineUsage remove(Span span) {
        return usages.remove(new Key(span, null));
    }

    private static final class Key extends WeakReference<Span> {
        private final int hash;

        Key(Span span, @Nullable ReferenceQueue<Span> queue) {
            super(span, queue);
            hash = System.identityHashCode(span);
        }

        @Override
        public boolean equals(@Nullable Object other) {
            Span span = get();
            return this == other || (span != null && other instanceof Key key && key.refersTo(span));
        }

        @Override
        public int hashCode() {
            return hash;
        }
    }
}
