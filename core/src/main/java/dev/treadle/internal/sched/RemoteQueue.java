package dev.treadle.internal.sched;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Another P's {@link RunQueue}, as a thief or sysmon sees it. Anyone may look and take, and only the owner can push. */
public interface RemoteQueue<T> {
    /** Returns the ring's length, without runnext. It is exact only while nobody changes the ring. */
    int size();

    /** Counts runnext too, and never misses an item that is moving from there to the ring. */
    boolean isEmpty();

    @Nullable
    T peekNext();

    /** Empties runnext, if it still holds {@code expected}. */
    boolean takeNext(T expected);

    /** Steals from this ring into the caller's own, which is empty. Returns the item to run next, or null. */
    @Nullable
    T stealInto(RunQueue<T> own);

    /** Visits what is queued, and may miss or repeat what moves meanwhile. */
    void forEach(Consumer<T> action);
}
