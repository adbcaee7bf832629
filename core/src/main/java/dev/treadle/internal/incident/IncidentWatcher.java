package dev.treadle.internal.incident;

import dev.treadle.internal.config.IncidentOptions;
import dev.treadle.internal.config.JdkModules;
import dev.treadle.internal.config.StandardError;
import dev.treadle.internal.config.Text;
import dev.treadle.internal.diag.metrics.MetricsCollector;
import dev.treadle.internal.os.ServiceThread;
import dev.treadle.internal.sched.LiveSchedulers;
import dev.treadle.internal.sched.Observers;
import dev.treadle.internal.sched.SchedulerCore;
import dev.treadle.internal.timer.Clock;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/**
 * Saves evidence when a goroutine waits too long for a P, the JVM stands still, or goroutines stall. It is a platform
 * thread that needs no goroutine to run, so it works while every P is stuck.
 */
public final class IncidentWatcher {
    private static final long LONGEST_TICK_NANOS = 250_000_000;
    /** Visiting every goroutine takes at most 1% of the time, however many there are. */
    private static final int REST_PER_SURVEY = 100;
    /** A survey may also be slow because the JVM paused, which is no reason to stop looking. */
    private static final long LONGEST_SURVEY_REST_NANOS = 5_000_000_000L;
    /** The doctor's sampling is not free, so after a false alarm it is not asked again for this long. */
    private static final long DOCTOR_REST_NANOS = 30_000_000_000L;
    /** While trouble lasts, the interval doubles up to this factor, so that its first evidence is not soon deleted. */
    private static final int MOST_BACKOFF = 64;

    private final IncidentOptions options;
    private final long threshold;
    private final long tick;
    private final IncidentWriter writer;
    private final DelayMeter delays = new DelayMeter();
    private final StallMeter stalls;
    private final CollectorMeter collector;

    private long lastCheck = Clock.now();
    private long nextSurvey;
    private long nextSave;
    private long nextExamination;
    private long lastTrouble;
    private int backoff = 1;

    private IncidentWatcher(IncidentOptions options, IncidentFiles files) {
        this.options = options;
        this.threshold = options.threshold().toNanos();
        this.tick = Math.min(threshold / 8, LONGEST_TICK_NANOS);
        this.writer = new IncidentWriter(files, options.maxBytes(), options.threshold());
        this.stalls = new StallMeter(threshold);
        this.collector = new CollectorMeter(threshold);
    }

    /** Throws {@link IllegalArgumentException} if it cannot write to the directory. */
    public static void start(IncidentOptions options) {
        IncidentFiles files;
        try {
            files = new IncidentFiles(options.directory(), options.maxBytes());
        } catch (IOException | UnsupportedOperationException e) {
            throw new IllegalArgumentException(
                    Text.inert("Bad setting treadle.incidents=" + options.directory() + ": " + reason(e)
                            + ". Use a directory that this user can create or write to."),
                    e);
        }
        ServiceThread.start("treadle-incidents", () -> watch(options, files));
    }

    private static String reason(Exception problem) {
        return switch (problem) {
            case FileAlreadyExistsException file -> file.getFile() + " is not a directory";
            case AccessDeniedException _ -> "permission denied";
            case FileSystemException other when other.getReason() != null -> other.getReason();
            case UnsupportedOperationException _ -> "its file system has no POSIX permissions";
            default -> "no file can be created there";
        };
    }

    private static void watch(IncidentOptions options, IncidentFiles files) {
        // Tracing would initialize the JDK's virtual threads before main has set their properties.
        while (LiveSchedulers.list().isEmpty()) sleep(Duration.ofNanos(LONGEST_TICK_NANOS));
        IncidentWatcher watcher = null;
        while (true) {
            try {
                if (watcher == null) {
                    watcher = new IncidentWatcher(options, files);
                    Observers.add(watcher.delays);
                }
                watcher.checkForEver();
            } catch (OutOfMemoryError e) {
                LockSupport.parkNanos(LONGEST_TICK_NANOS);
            } catch (RuntimeException | LinkageError e) {
                StandardError.warn("cannot watch for incidents: " + Text.inert(JdkModules.describe(e)));
                sleep(options.interval());
            }
        }
    }

    /** Waits for the whole time, and returns true, as the doctor wants. */
    static boolean sleep(Duration time) {
        long end = Clock.after(time.toNanos());
        for (long left = end - Clock.now(); left > 0; left = end - Clock.now()) {
            Thread.interrupted(); // It would end every park at once.
            LockSupport.parkNanos(left);
        }
        return true;
    }

    private void checkForEver() {
        lastCheck = Clock.now();
        while (true) {
            sleep(Duration.ofNanos(tick));
            long now = Clock.now();
            long late = now - lastCheck - tick;
            lastCheck = now;
            if (now - lastTrouble > options.interval().toNanos()) {
                // New trouble does not wait out the backoff of the last.
                nextSave = Math.min(nextSave, now);
                backoff = 1;
            }
            if (now >= nextSurvey) survey(now);
            DelayMeter.Mark oldest = delays.oldest();
            String thrashing = collector.trouble(now);
            if (late >= threshold) {
                onTrouble(now, "the JVM stood still for " + MetricsCollector.time(late));
            } else if (thrashing != null) {
                onTrouble(now, thrashing);
            } else if (oldest != null && now - oldest.since() >= threshold) {
                String waited = MetricsCollector.time(now - oldest.since());
                onTrouble(now, "goroutine " + oldest.routine().id() + " had waited " + waited + " for a P");
            } else if (now >= nextSave && now >= nextExamination) {
                examineIfStalled();
            }
        }
    }

    private void survey(long now) {
        stalls.beginCount();
        for (SchedulerCore scheduler : LiveSchedulers.list()) {
            scheduler.forEachRoutine(routine -> {
                delays.offer(routine, now);
                stalls.count(routine);
            });
        }
        nextSurvey = now + Math.min((Clock.now() - now) * REST_PER_SURVEY, LONGEST_SURVEY_REST_NANOS);
    }

    private void onTrouble(long now, String reason) {
        lastTrouble = now;
        if (now < nextSave) return;
        writer.save(reason);
        afterSave();
        backoff = Math.min(2 * backoff, MOST_BACKOFF);
    }

    private void examineIfStalled() {
        String suspicion = stalls.suspicion();
        if (suspicion == null) return;
        boolean saved = writer.saveIfSick(suspicion);
        lastCheck = Clock.now();
        stalls.markExamined(!saved);
        if (saved) afterSave();
        else
            nextExamination =
                    lastCheck + Math.min(DOCTOR_REST_NANOS, options.interval().toNanos());
    }

    private void afterSave() {
        lastCheck = Clock.now();
        lastTrouble = lastCheck;
        nextSave = lastCheck + backoff * options.interval().toNanos();
    }
}
