<?php
/**
 * Plugin Name: alsoliked
 * Description: Shows recommendations, links orders to visitors, and completes webhook payloads. See docs/woocommerce.md.
 *
 * It reads three constants from wp-config.php:
 *   ALSOLIKED_URL             The API's base URL.
 *   ALSOLIKED_USER_SECRET     Optional. Without it, a signed-in customer is treated as a visitor.
 *   ALSOLIKED_ASSUME_CONSENT  Optional. Otherwise consent comes from the WP Consent API.
 */

if (!defined('ABSPATH') || !defined('ALSOLIKED_URL')) {
  return;
}

/** Returns the id that the product export gives: the product's own SKU, or else its number. */
function alsoliked_get_item_id($product): string {
  $sku = $product->get_sku('edit');
  return $sku !== '' ? $sku : (string) $product->get_id();
}

/** Returns a list of the placement for the product or the cart in view. */
function alsoliked_render_list($attributes): string {
  $attributes = shortcode_atts(['placement' => 'home', 'heading' => 'Recommended for you'], $attributes);
  $products = is_product() ? [wc_get_product()] : (is_cart() ? array_column(WC()->cart->get_cart(), 'data') : []);
  return sprintf(
    '<alsoliked-list placement="%s" heading="%s" items="%s"></alsoliked-list>',
    esc_attr($attributes['placement']),
    esc_attr($attributes['heading']),
    esc_attr(wp_json_encode(array_map('alsoliked_get_item_id', $products), JSON_HEX_AMP))
  );
}
add_shortcode('alsoliked', 'alsoliked_render_list');

// Reserves a list's space until the widget has loaded.
add_action('wp_head', function () {
  echo '<style>alsoliked-list:not(:defined) { display: block; height: 22rem; }</style>';
});
add_action('woocommerce_after_single_product', function () {
  echo alsoliked_render_list(['placement' => 'product', 'heading' => 'You may also like']);
});

// The product export has no URL column, so the card of an imported product links here.
add_action('template_redirect', function () {
  $id = wp_unslash($_GET['alsoliked_item'] ?? null);
  $product = is_string($id) ? wc_get_product(wc_get_product_id_by_sku($id) ?: (int) $id) : null;
  if ($product && $product->get_status() === 'publish' && wp_safe_redirect($product->get_permalink())) {
    exit;
  }
});

// The cart changes on the server, so its events wait in the session for the next page.
function alsoliked_queue_cart_event(string $type, $product): void {
  $events = WC()->session->get('alsoliked_events', []);
  $events[] = ['type' => $type, 'item' => alsoliked_get_item_id($product)];
  WC()->session->set('alsoliked_events', array_slice($events, -20));
}
add_action('woocommerce_add_to_cart', function ($key, $product_id, $quantity, $variation_id) {
  alsoliked_queue_cart_event('cart', wc_get_product($variation_id ?: $product_id));
}, 10, 4);
add_action('woocommerce_remove_cart_item', function ($key, $cart) {
  alsoliked_queue_cart_event('remove_from_cart', $cart->get_cart_item($key)['data']);
}, 10, 2);

add_action('wp_footer', function () {
  $data = ['currency' => get_woocommerce_currency(), 'item-url' => home_url('/') . '?alsoliked_item={id}'];
  if (is_product()) {
    $data['view'] = alsoliked_get_item_id(wc_get_product());
  }
  if (is_user_logged_in() && defined('ALSOLIKED_USER_SECRET')) {
    $data['user'] = get_current_user_id();
    $data['expires'] = time() + 86400;
    $data['signature'] = hash_hmac('sha256', "alsoliked:{$data['expires']}:{$data['user']}", ALSOLIKED_USER_SECRET);
  }
  printf('<script defer src="%s"', esc_url(ALSOLIKED_URL . '/v1/public/widget.js'));
  foreach ($data as $name => $value) {
    printf(' data-%s="%s"', $name, esc_attr($value));
  }
  echo '></script>';

  $events = WC()->session?->get('alsoliked_events') ?? [];
  WC()->session?->set('alsoliked_events', null);
  $assumes_consent = defined('ALSOLIKED_ASSUME_CONSENT') && ALSOLIKED_ASSUME_CONSENT;
  ?>
  <script>
    document.addEventListener('alsoliked:ready', () => {
      // Checkout reads the cookie, so that the order's webhook can link it to this visitor's clicks.
      function saveVisitor(visitor) {
        document.cookie = `alsoliked_visitor=${visitor ?? ''}; path=/; samesite=lax${visitor ? '' : '; max-age=0'}`;
      }

      function applyConsent(changeEvent) {
        const consent = <?= wp_json_encode($assumes_consent) ?> || (window.wp_has_consent?.('statistics') ?? false);
        // False would discard this page's events, so it is passed only when the visitor declines.
        if (consent || changeEvent) alsoliked.configure({ consent });
        saveVisitor(alsoliked.getVisitorId());
      }

      for (const event of <?= wp_json_encode($events, JSON_HEX_TAG) ?>) alsoliked.track(event);
      applyConsent();
      document.addEventListener('wp_listen_for_consent_change', applyConsent);
      document.addEventListener('alsoliked:visitor', ({ detail }) => saveVisitor(detail));
    });
  </script>
  <?php
}, 100);

function alsoliked_save_visitor($order): void {
  $visitor = $_COOKIE['alsoliked_visitor'] ?? '';
  if (is_string($visitor) && preg_match('/^[0-9a-f]{32}$/D', $visitor)) {
    $order->update_meta_data('_alsoliked_visitor', $visitor);
  }
}
add_action('woocommerce_checkout_create_order', 'alsoliked_save_visitor');
add_action('woocommerce_store_api_checkout_update_order_meta', 'alsoliked_save_visitor');

function alsoliked_get_category_path(int $term_id): string {
  $term_ids = [...array_reverse(get_ancestors($term_id, 'product_cat', 'taxonomy')), $term_id];
  return implode(' > ', array_map(fn ($id) => get_term($id, 'product_cat')->name, $term_ids));
}

// Adds what WooCommerce's payloads lack: refunded quantities, category paths, and the ids of parents and deleted products.
add_filter('woocommerce_webhook_payload', function ($payload, $resource, $id, $webhook_id) {
  if (!is_array($payload) || !str_starts_with(wc_get_webhook($webhook_id)->get_delivery_url(), ALSOLIKED_URL . '/')) {
    return $payload;
  }
  if ($resource === 'order' && isset($payload['line_items']) && $order = wc_get_order($id)) {
    foreach ($payload['line_items'] as $index => $line) {
      $payload['line_items'][$index]['alsoliked_refunded_quantity'] = abs($order->get_qty_refunded_for_item($line['id']));
    }
  }
  if ($resource === 'product' && $product = wc_get_product($id)) {
    $parent = $product->get_parent_id() ? wc_get_product($product->get_parent_id()) : null;
    $payload['alsoliked_id'] = alsoliked_get_item_id($product);
    $payload['alsoliked_parent'] = $parent ? alsoliked_get_item_id($parent) : null;
    $payload['alsoliked_category_paths'] = array_map('alsoliked_get_category_path', array_values($product->get_category_ids()));
  }
  return $payload;
}, 10, 4);
