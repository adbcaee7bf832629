package dev.treadle.cli.trace;

import dev.treadle.internal.trace.EventTexts;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Everything that a recording mentions, made on first mention. An ended goroutine shrinks to one bit. */
final class World {
    private static final int PAGE_BITS = 12;

    final Map<Long, Goroutine> goroutines = new LinkedHashMap<>();
    final Map<Long, Actor> threads = new LinkedHashMap<>();
    final Map<Integer, Scheduler> schedulers = new LinkedHashMap<>();
    final List<Processor> processors = new ArrayList<>();
    final List<State> states = new ArrayList<>(
            List.of(State.UNKNOWN, State.ENDED, State.RUNNING, State.RUNNABLE, State.SYSCALL, State.DETACHED));

    private final Map<String, State> reasons = new HashMap<>();
    private final Map<Long, BitSet> ended = new HashMap<>();

    Actor thread(long id) {
        return threads.computeIfAbsent(id, _ -> new Actor(threads.size()));
    }

    /** For a step that no thread in particular makes. */
    Actor anyThread() {
        return threads.values().iterator().next();
    }

    Scheduler scheduler(Event event) {
        return schedulers.computeIfAbsent(event.scheduler(), number -> new Scheduler(schedulers.size(), number));
    }

    Processor processor(Event event) {
        return processor(scheduler(event), event.processor());
    }

    Processor processor(Scheduler scheduler, int id) {
        return scheduler.processors.computeIfAbsent(id, _ -> {
            processors.add(new Processor(processors.size(), scheduler, id));
            return processors.getLast();
        });
    }

    /** Returns the event's goroutine, or null if that has ended. */
    @Nullable
    Goroutine goroutine(Event event) {
        return goroutine(event, event.subject());
    }

    /** Returns the goroutine on the M that the event is about, if that is known and has not ended. */
    @Nullable
    Goroutine mounted(Event event) {
        return event.other() == 0 ? thread(event.subject()).goroutine : goroutine(event, event.other());
    }

    private @Nullable Goroutine goroutine(Event event, long id) {
        Goroutine known = goroutines.get(id);
        if (known != null) return known;
        if (hasEnded(id)) return null;
        var fresh = new Goroutine(id, scheduler(event));
        goroutines.put(fresh.id, fresh);
        return fresh;
    }

    boolean hasEnded(long id) {
        BitSet page = ended.get(id >> PAGE_BITS);
        return page != null && page.get(bit(id));
    }

    void bury(Goroutine goroutine) {
        goroutines.remove(goroutine.id);
        ended.computeIfAbsent(goroutine.id >> PAGE_BITS, _ -> new BitSet()).set(bit(goroutine.id));
    }

    /** Returns the queue that the event's text names, if it names one. */
    @Nullable
    Queue queue(Event event) {
        return switch (event.text()) {
            case EventTexts.RUNNEXT -> processor(event).runnext;
            case EventTexts.RING -> processor(event).ring;
            case EventTexts.GLOBAL, EventTexts.GLOBAL_FRONT -> scheduler(event).global;
            case EventTexts.GROUP -> scheduler(event).ofGroups;
            case EventTexts.SPENT -> scheduler(event).longWork;
            case EventTexts.SUSPENDED -> scheduler(event).suspended;
            case EventTexts.HELD -> scheduler(event).held;
            case EventTexts.HELD_FOR_MEMORY -> scheduler(event).heldForMemory;
            default -> null;
        };
    }

    /** Returns the state that the event's text names. */
    State state(Event event) {
        return switch (event.text()) {
            case EventTexts.RUNNING -> State.RUNNING;
            case EventTexts.SYSCALL -> State.SYSCALL;
            case EventTexts.DETACHED -> State.DETACHED;
            case EventTexts.RUNNEXT, EventTexts.RING, EventTexts.GLOBAL, EventTexts.GROUP, EventTexts.NO_QUEUE ->
                State.RUNNABLE;
            case EventTexts.SPENT, EventTexts.SUSPENDED, EventTexts.HELD, EventTexts.HELD_FOR_MEMORY -> State.RUNNABLE;
            default -> reasons.computeIfAbsent(event.text(), this::reason);
        };
    }

    /** The JDK's locks park on inner classes, whose names mean little to their users. */
    private State reason(String text) {
        String name = text.startsWith("java.") ? text.substring(text.lastIndexOf('.') + 1) : text;
        String plain = name.endsWith("$ConditionObject") ? "Condition" : name.replaceFirst("\\$\\w*Sync$", "");
        for (State state : states) {
            if (state.isBlocked() && state.name().equals(plain)) return state;
        }
        states.add(new State(states.size(), plain));
        return states.getLast();
    }

    private static int bit(long id) {
        return (int) (id & ((1 << PAGE_BITS) - 1));
    }
}
