package dev.treadle.internal.trace;

import static dev.treadle.internal.trace.EventKind.Slot.CAUSE;
import static dev.treadle.internal.trace.EventKind.Slot.OTHER;
import static dev.treadle.internal.trace.EventKind.Slot.PROCESSOR;
import static dev.treadle.internal.trace.EventKind.Slot.SCHEDULER;
import static dev.treadle.internal.trace.EventKind.Slot.SUBJECT;
import static dev.treadle.internal.trace.EventKind.Slot.TEXT;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The events of a recording, as {@code docs/tracing.md} describes them. Users keep recordings, so a name or a meaning
 * here never changes. A new event or field needs no new {@link #VERSION} if older readers can safely ignore it.
 */
public enum EventKind {
    /** First in each chunk. No event depends on one in a later chunk. */
    CHUNK("Chunk", null, null, "version", "pid", null),
    /** Last in a recording that was completed. */
    COMPLETE("Complete", null, null, null, null, null),
    LOST("Lost", null, null, EventKind.DURATION, "events", null),
    PAUSE("Pause", null, null, EventKind.DURATION, "unplaced", "cause"),
    RESIZE("Scheduler", "scheduler", "maxProcs", null, null, "name"),
    /** The policy stops short work while long work has too much of the heap, or lets it run again. */
    SHORT_WORK("ShortWork", "scheduler", null, null, null, "state"),
    MACHINE_START("MachineStart", "scheduler", null, "machine", null, "name"),
    MACHINE_END("MachineEnd", "scheduler", null, "machine", null, null),
    PROCESSOR_START("ProcessorStart", "scheduler", "processor", null, null, null),
    PROCESSOR_IDLE("ProcessorIdle", "scheduler", "processor", null, null, null),
    PROCESSOR_PASS("ProcessorPass", "scheduler", "processor", null, null, null),
    /** Version 1 lacks the goroutine, here and in {@link #ABSENCE}. */
    RETAKE("ProcessorRetake", "scheduler", "processor", "machine", "goroutine", "state"),
    GRANT("ProcessorGrant", "scheduler", "processor", "machine", "goroutine", null),
    ABSENCE("Absence", "scheduler", null, "machine", "goroutine", "state"),
    CREATE("GoroutineCreate", "scheduler", null, "goroutine", "creator", "task"),
    ALIVE("GoroutineAlive", "scheduler", null, "goroutine", "creator", "task"),
    STATE("GoroutineState", "scheduler", "processor", "goroutine", "machine", "state"),
    NAME("GoroutineName", "scheduler", null, "goroutine", null, "name"),
    /** The scheduling group that it is in from now on. An empty name means none. */
    GROUP("GoroutineGroup", "scheduler", null, "goroutine", null, "group"),
    ENQUEUE("GoroutineEnqueue", "scheduler", "processor", "goroutine", "waker", "queue"),
    EARLY_WAKE("GoroutineEarlyWake", "scheduler", null, "goroutine", "waker", null),
    STEAL("GoroutineSteal", "scheduler", "processor", "goroutine", "victim", "queue"),
    RUN("GoroutineRun", "scheduler", "processor", "goroutine", null, null),
    BLOCK("GoroutineBlock", "scheduler", null, "goroutine", null, "reason"),
    /** Where its present wait is, or else its last one. Such waits had one chance in {@code oneIn} to be sampled. */
    WAIT_LINE("GoroutineWaitLine", "scheduler", null, "goroutine", "oneIn", "line"),
    YIELD("GoroutineYield", "scheduler", null, "goroutine", null, null),
    PREEMPT("GoroutinePreempt", "scheduler", null, "goroutine", null, null),
    END("GoroutineEnd", "scheduler", null, "goroutine", null, null),
    REGION_BEGIN("RegionBegin", null, null, "owner", null, "name"),
    REGION_END("RegionEnd", null, null, "owner", null, "name");

    /** The format that this release writes, and the newest that it reads. */
    public static final int VERSION = 2;

    /** JFR wants a field of this name right after the start time. */
    static final String DURATION = "duration";

    /** Every event is stored in these six values, of which each kind names those that it uses. */
    public enum Slot {
        SCHEDULER,
        PROCESSOR,
        SUBJECT,
        OTHER,
        TEXT,
        CAUSE
    }

    /** One field of a JFR event, beside its time and its thread. */
    public record Field(String name, Slot slot) {
        boolean isText() {
            return slot == TEXT || slot == CAUSE;
        }
    }

    private final String eventName;
    final @Nullable String scheduler;
    final @Nullable String processor;
    final @Nullable String subject;
    final @Nullable String other;
    final @Nullable String text;
    final boolean lasts;

    EventKind(
            String name,
            @Nullable String scheduler,
            @Nullable String processor,
            @Nullable String subject,
            @Nullable String other,
            @Nullable String text) {
        this.eventName = "treadle." + name;
        this.scheduler = scheduler;
        this.processor = processor;
        this.subject = subject;
        this.other = other;
        this.text = text;
        this.lasts = DURATION.equals(subject);
    }

    public String eventName() {
        return eventName;
    }

    /** Returns the fields in the order of their slots. */
    public List<Field> fields() {
        var fields = new ArrayList<Field>();
        if (scheduler != null) fields.add(new Field(scheduler, SCHEDULER));
        if (processor != null) fields.add(new Field(processor, PROCESSOR));
        if (subject != null) fields.add(new Field(subject, SUBJECT));
        if (other != null) fields.add(new Field(other, OTHER));
        if (text != null) fields.add(new Field(text, TEXT));
        if (hasCause()) fields.add(new Field("cause", CAUSE));
        return fields;
    }

    boolean hasCause() {
        return this == ENQUEUE || this == YIELD || this == PREEMPT || this == RETAKE || this == PROCESSOR_PASS;
    }

    /** A number for this run only: a file names its types. JFR keeps 0 and 1, and the other types come before 32. */
    @SuppressWarnings("EnumOrdinal")
    int typeId() {
        return 32 + ordinal();
    }
}
