/*
 * rule_list.h
 *	  Every rule, in the order of application.
 *
 * RULE(name, description) stands for the function rule_<name> in
 * rules/<name>.c and the setting pg_pushdown.enable_<name>.  There is no
 * include guard: each reader defines RULE to suit itself.
 */

/* These open the way for filters, so they come first. */
RULE(decorrelate, "Enables joining to correlated aggregates and EXISTS in place of running them for each row.")

/* These derive and move filters. */
RULE(unwrap_column, "Enables adding a range on a column to a filter on a cast or truncation of it.")

/* These cut rows off, so they come after every filter is in place. */
RULE(limit_subquery, "Enables copying ORDER BY and LIMIT into a view with outer joins.")
RULE(limit_left_join, "Enables applying ORDER BY and LIMIT before outer joins.")
RULE(limit_union_all, "Enables copying ORDER BY and LIMIT into the arms of UNION ALL.")
RULE(limit_per_group, "Enables fetching the first rows of each window partition through an index.")
