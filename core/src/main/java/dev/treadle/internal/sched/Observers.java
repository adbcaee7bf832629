package dev.treadle.internal.sched;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The {@link Observer}s that are on. While there is none, each transition pays for one test of {@link #current}. */
public final class Observers {
    // Written under the class's monitor, which the scheduler never takes.
    static volatile @Nullable Observer current;

    /** The thread to unpark when a scheduler starts an M beyond its number of Ps. */
    public static volatile @Nullable Thread awaitsExtraMachine;

    private static final List<Observer> ALL = new ArrayList<>();

    private Observers() {}

    public static synchronized void add(Observer observer) {
        ALL.add(observer);
        publish();
    }

    public static synchronized void remove(Observer observer) {
        ALL.remove(observer);
        publish();
    }

    private static void publish() {
        Observer chain = null;
        for (Observer observer : ALL) chain = chain == null ? observer : new Both(chain, observer);
        current = chain;
    }

    private record Both(Observer first, Observer second) implements Observer {
        @Override
        public void created(Routine routine) {
            first.created(routine);
            second.created(routine);
        }

        @Override
        public void woken(Routine routine, boolean queues) {
            first.woken(routine, queues);
            second.woken(routine, queues);
        }

        @Override
        public void lockedThread(Routine routine) {
            first.lockedThread(routine);
            second.lockedThread(routine);
        }

        @Override
        public void running(Machine machine, Routine routine) {
            first.running(machine, routine);
            second.running(machine, routine);
        }

        @Override
        public void stopped(Machine machine, Routine routine, int state) {
            first.stopped(machine, routine, state);
            second.stopped(machine, routine, state);
        }

        @Override
        public void absent(Routine routine, boolean suspended) {
            first.absent(routine, suspended);
            second.absent(routine, suspended);
        }

        @Override
        public void granted(Routine routine) {
            first.granted(routine);
            second.granted(routine);
        }
    }
}
