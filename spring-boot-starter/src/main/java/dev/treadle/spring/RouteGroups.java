package dev.treadle.spring;

import dev.treadle.SchedulingGroup;
import dev.treadle.spring.ManagementRoutes.Kind;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Each route pattern's group, which is made at the route's first request. */
final class RouteGroups {
    /** The other half is left to the application, whose own {@code SchedulingGroup.named} would throw. */
    static final int MOST_ROUTES = SchedulingGroup.MAX_GROUPS / 2;

    private static final Log LOG = LogFactory.getLog(RouteGroups.class);

    record Route(SchedulingGroup group, boolean isSheddable) {}

    private final TreadleProperties.Probes probes;
    private final Weights weights;
    private final ManagementRoutes management;
    private final Map<String, Optional<Route>> byPattern = new ConcurrentHashMap<>();
    private final AtomicInteger ordinaryRoutes = new AtomicInteger();

    RouteGroups(TreadleProperties.Probes probes, Weights weights, ManagementRoutes management) {
        this.probes = probes;
        this.weights = weights;
        this.management = management;
    }

    /** Returns nothing for a route that can have no group. */
    Optional<Route> find(String pattern) {
        String name = pattern.isEmpty() ? "/" : pattern; // Spring maps an empty path to both.
        Optional<Route> known = byPattern.get(name);
        if (known != null) return known;
        // This may create beans, so it stays outside the map's lock.
        Kind kind = probes.routes().contains(name) ? Kind.PROBE : management.kindOf(name);
        return byPattern.computeIfAbsent(name, _ -> create(name, kind));
    }

    private Optional<Route> create(String pattern, Kind kind) {
        boolean hasWeight = weights.groups().contains(pattern);
        int number = kind == Kind.APPLICATION && !hasWeight ? ordinaryRoutes.incrementAndGet() : 0;
        if (number == MOST_ROUTES + 1) {
            LOG.warn(MOST_ROUTES + " routes have a scheduling group, so " + pattern + " and later ones run in none. "
                    + "A route in treadle.spring.weights always has one.");
        }
        if (number > MOST_ROUTES) return Optional.empty();
        try {
            SchedulingGroup group = SchedulingGroup.named(pattern);
            if (kind == Kind.PROBE && !hasWeight) group.setWeight(probes.weight());
            return Optional.of(new Route(group, kind == Kind.APPLICATION));
        } catch (IllegalArgumentException | IllegalStateException e) {
            LOG.warn("The route " + pattern + " runs in no scheduling group. " + e.getMessage());
            return Optional.empty();
        }
    }
}
