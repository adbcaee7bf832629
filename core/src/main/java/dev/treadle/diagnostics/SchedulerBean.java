package dev.treadle.diagnostics;

import static dev.treadle.diagnostics.Diagnostics.metrics;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.jspecify.annotations.Nullable;

/** The JVM's one MXBean. It stays registered until its last user has unregistered. */
final class SchedulerBean implements SchedulerMXBean {
    @GuardedBy("SchedulerBean.class")
    private static int users;

    @GuardedBy("SchedulerBean.class")
    private static @Nullable Registration sampling;

    static void register() {
        // Outside the monitor: under treadle.jmx, creating the server calls this too.
        register(ManagementFactory.getPlatformMBeanServer());
    }

    private static synchronized void register(MBeanServer server) {
        try {
            if (users == 0) {
                server.registerMBean(new SchedulerBean(), new ObjectName(OBJECT_NAME));
                sampling = Diagnostics.sampleTimes();
            }
            users++;
        } catch (JMException e) {
            throw new IllegalStateException("Cannot register " + OBJECT_NAME + ": " + e, e);
        }
    }

    static synchronized void unregister() {
        if (--users > 0 || sampling == null) return;
        sampling.close();
        try {
            ManagementFactory.getPlatformMBeanServer().unregisterMBean(new ObjectName(OBJECT_NAME));
        } catch (JMException gone) {
            // Someone else has removed it.
        }
    }

    @Override
    public long getMaxProcs() {
        return metrics().maxProcs();
    }

    @Override
    public long getThreads() {
        return metrics().threads();
    }

    @Override
    public long getThreadsCreated() {
        return metrics().threadsCreated();
    }

    @Override
    public long getGoroutines() {
        return metrics().goroutines();
    }

    @Override
    public long getGoroutinesCreated() {
        return metrics().goroutinesCreated();
    }

    @Override
    public long getRunning() {
        return metrics().running();
    }

    @Override
    public long getRunnable() {
        return metrics().runnable();
    }

    @Override
    public long getWaiting() {
        return metrics().waiting();
    }

    @Override
    public long getBlocked() {
        return metrics().blocked();
    }

    @Override
    public long getDetached() {
        return metrics().detached();
    }

    @Override
    public long getSuspended() {
        return metrics().suspended();
    }

    @Override
    public long getQueuedLongWork() {
        return metrics().queuedLongWork();
    }

    @Override
    public long getHeld() {
        return metrics().held();
    }

    @Override
    public long getHeldForMemory() {
        return metrics().heldForMemory();
    }

    @Override
    public long getSteals() {
        return metrics().steals();
    }

    @Override
    public long getHandOffs() {
        return metrics().handOffs();
    }

    @Override
    public long getPreemptions() {
        return metrics().preemptions();
    }

    @Override
    public long getDetaches() {
        return metrics().detaches();
    }

    @Override
    public double getSchedulingLatencyMedianSeconds() {
        return metrics().schedulingLatency().quantile(0.5).toNanos() / 1e9;
    }

    @Override
    public double getSchedulingLatency99thPercentileSeconds() {
        return metrics().schedulingLatency().quantile(0.99).toNanos() / 1e9;
    }

    @Override
    public double getLockWaitSeconds() {
        return metrics().lockWait().toNanos() / 1e9;
    }

    @Override
    public String dumpGoroutines() {
        var text = new StringBuilder();
        try {
            Diagnostics.dump(text, Diagnostics.DumpOption.GROUP);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return text.toString();
    }
}
