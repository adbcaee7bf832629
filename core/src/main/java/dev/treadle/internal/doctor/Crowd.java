package dev.treadle.internal.doctor;

import dev.treadle.internal.diag.Frames;
import dev.treadle.internal.diag.dump.GoroutineList;
import dev.treadle.internal.doctor.Observation.Place;
import dev.treadle.internal.doctor.Relations.Chain;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The threads that were seen waiting for one thing, sample by sample, and the symptoms that they show. */
final class Crowd {
    /** A few threads wait for anything in a busy program. */
    static final int MANY = 4;

    static final int LEAST_GROWTH = 20;

    final long[] sizes;

    private final List<Sample> samples;
    private final List<List<Observation>> members = new ArrayList<>();

    private Crowd(List<Sample> samples) {
        this.samples = samples;
        this.sizes = new long[samples.size()];
        for (int i = 0; i < sizes.length; i++) members.add(new ArrayList<>());
    }

    /** Returns the largest first. */
    static <K> List<Crowd> of(List<Sample> samples, Predicate<Observation> wanted, Function<Observation, K> key) {
        Map<K, Crowd> crowds = new LinkedHashMap<>();
        for (int index = 0; index < samples.size(); index++) {
            for (Observation one : samples.get(index).threads()) {
                if (!wanted.test(one)) continue;
                Crowd crowd = crowds.computeIfAbsent(key.apply(one), _ -> new Crowd(samples));
                crowd.members.get(index).add(one);
                crowd.sizes[index] += one.weight();
            }
        }
        return crowds.values().stream()
                .sorted(Comparator.comparingLong(Crowd::size).reversed())
                .toList();
    }

    static @Nullable Crowd of(List<Sample> samples, Predicate<Observation> wanted) {
        List<Crowd> one = of(samples, wanted, _ -> true);
        return one.isEmpty() ? null : one.getFirst();
    }

    Stream<Observation> observed() {
        return members.stream().flatMap(List::stream);
    }

    List<Observation> first() {
        return members.getFirst();
    }

    List<Observation> last() {
        return members.getLast();
    }

    /** Returns where most of them are. */
    Place place() {
        return Objects.requireNonNull(Statistics.commonest(observed(), Observation::place));
    }

    @Nullable
    StackTraceElement site() {
        return Statistics.commonest(observed(), Observation::site);
    }

    /** In the last sample. */
    long size() {
        return sizes[sizes.length - 1];
    }

    /** Returns the number of waiters in most samples. One sampled thread counts as 1, whatever its weight. */
    long usualSize() {
        long usual = Statistics.usual(sizes);
        return usual > 1 && observed().map(Observation::id).distinct().count() == 1 ? 1 : usual;
    }

    /** An estimate from a sample can drift, so that counts only if the exact number of all threads grows too. */
    boolean grows() {
        if (!Statistics.rises(sizes, LEAST_GROWTH)) return false;
        return largestWeight() == 1
                || 3 * Statistics.change(Statistics.series(samples, Sample::population)) >= Statistics.change(sizes);
    }

    /** Returns how many have been in one wait since the doctor began. */
    long standing() {
        List<Observation> old = last().stream()
                .filter(one -> one.since() <= samples.get(1).tick()
                        && one.since() < samples.getLast().tick() - 2)
                .filter(one -> first().stream().anyMatch(earlier -> earlier.id() == one.id()))
                .toList();
        return old.size() == 1 ? 1 : old.stream().mapToLong(Observation::weight).sum();
    }

    /** Returns how many of the same goroutines were here at first and at last, in one wait or in several. */
    long staying() {
        Set<Long> ids = first().stream().map(Observation::id).collect(Collectors.toSet());
        return last().stream()
                .filter(one -> one.isGoroutine() && ids.contains(one.id()))
                .count();
    }

    /** Returns the share of the members that have left a wait, of those that every sample would include. */
    double shareThatLeft() {
        int stride = largestWeight();
        Map<Long, Integer> lastSince = new HashMap<>();
        for (Observation one : last()) lastSince.put(one.id(), one.since());
        Map<Long, Boolean> left = new HashMap<>();
        observed()
                .filter(one -> GoroutineList.isSampled(Math.abs(one.id()), stride))
                .forEach(one -> left.merge(
                        one.id(),
                        lastSince.getOrDefault(one.id(), Integer.MAX_VALUE) - 1 > one.since(),
                        Boolean::logicalOr));
        return left.values().stream().mapToInt(has -> has ? 1 : 0).average().orElse(0);
    }

    /** Returns the median time that those in the last sample have waited so far. */
    double ageSeconds() {
        long[] ages = Statistics.series(last(), one -> samples.getLast().tick() - one.since());
        Arrays.sort(ages);
        return ages.length == 0 ? 0 : Math.max(ages[ages.length / 2], 0) / (double) Sample.TICKS_PER_SECOND;
    }

    double seconds() {
        return Sample.seconds(samples);
    }

    /** Returns a chain to the place where their chains most often end. */
    @Nullable
    Chain chain() {
        List<Chain> chains = new ArrayList<>();
        for (int i = 0; i < sizes.length; i++) {
            Relations relations = samples.get(i).relations();
            for (Observation one : relations == null ? List.<Observation>of() : members.get(i)) {
                Chain chain = relations == null ? null : relations.chains().get(one.id());
                if (chain != null) chains.add(chain);
            }
        }
        Function<Chain, @Nullable String> end =
                chain -> chain.root() == null ? "" : chain.root().describe();
        String commonest = Statistics.commonest(chains.stream(), end);
        return chains.reversed().stream()
                .filter(chain -> Objects.equals(end.apply(chain), commonest))
                .findFirst()
                .orElse(null);
    }

    /** Says how many wait in what, and how that changed, with any other call sites and the chain. */
    String describe(String what) {
        long count = grows() || standing() > 0 ? size() : usualSize();
        String noun = observed().anyMatch(Observation::isGoroutine) ? "goroutine" : "thread";
        var text = new StringBuilder(String.format(
                Locale.ROOT,
                "%s%,d %s %s",
                largestWeight() > 1 ? "About " : "",
                count,
                noun + (count == 1 ? " waits" : "s wait"),
                what));
        if (grows())
            text.append(String.format(Locale.ROOT, ", %,.0f more each second", Statistics.change(sizes) / seconds()));
        else if (standing() == 0) text.append(" most of the time");
        text.append('.');
        if (ageSeconds() >= 0.5)
            text.append(String.format(Locale.ROOT, " Most have waited %.1f s or more.", ageSeconds()));
        if (shareThatLeft() == 0) text.append(" None was seen to leave.");
        if (observed().map(Observation::site).distinct().count() > 1)
            text.append(" They are at ")
                    .append(Statistics.top(observed(), one -> Frames.describe(one.site())))
                    .append('.');
        Chain chain = chain();
        if (chain != null) text.append(" The wait is for ").append(chain.text()).append('.');
        return text.toString();
    }

    String describe() {
        Place place = place();
        return describe("in [" + place.status() + "]" + (place.peerPort() == 0 ? "" : " for port " + place.peerPort()));
    }

    private int largestWeight() {
        return observed().mapToInt(Observation::weight).max().orElse(1);
    }
}
