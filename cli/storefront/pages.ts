import { PUBLIC_ENDPOINTS } from '../../shared/deployment/public-access.ts';
import { VISITOR_ATTRIBUTE } from '../../shared/domain/visitors.ts';
import { html, type Markup } from './html.ts';

export const SHOP_PATH = '/shop/';

export interface Product {
  id: string;
  title: string;
  category: string;
  icon: string;
  price: number;
}

export interface Page {
  title: string;
  content: Markup;
  /** The item whose view the widget records. */
  viewedItem?: string;
}

const formatPrice = new Intl.NumberFormat('en', { style: 'currency', currency: 'USD' }).format;

function getTotal(cart: Product[]): number {
  return cart.reduce((sum, { price }) => sum + price, 0);
}

function renderProductLink({ id, icon, title, price }: Product): Markup {
  return html`<a class="product" href="?item=${encodeURIComponent(id)}">
    <span aria-hidden="true">${icon}</span><span>${title}</span><b>${formatPrice(price)}</b></a>`;
}

export function renderHomePage(products: Product[]): Page {
  const departments = Array.from(
    Map.groupBy(products, ({ category }) => category),
    ([name, members]) => html`<h2>${name}</h2><div class="products">${members.map(renderProductLink)}</div>`,
  );
  const content = html`<h1>Things for kitchen, garden and trail</h1>
    <p class="note">The products are synthetic. Open one from a list, buy it, and see the revenue in the dashboard.</p>
    <alsoliked-list placement="home" heading="Recommended for you"></alsoliked-list>${departments}`;
  return { title: 'Home', content };
}

export function renderProductPage({ id, title, category, icon, price }: Product): Page {
  const content = html`<div class="detail"><div class="picture" aria-hidden="true">${icon}</div>
    <form method="post" action="cart" data-track="cart"><p class="note">${category}</p><h1>${title}</h1>
      <p class="price">${formatPrice(price)}</p>
      <input type="hidden" name="item" value="${id}"><button>Add to cart</button></form></div>
    <alsoliked-list placement="product" item="${id}" heading="You may also like"></alsoliked-list>`;
  return { title, content, viewedItem: id };
}

export function renderCartPage(cart: Product[]): Page {
  if (cart.length === 0) {
    return { title: 'Cart', content: html`<h1>Your cart is empty</h1><p><a href="./">Browse the shop</a></p>` };
  }
  const renderLine = (product: Product): Markup =>
    html`<form class="line" method="post" action="remove" data-track="remove_from_cart">${renderProductLink(product)}
      <input type="hidden" name="item" value="${product.id}"><button class="secondary">Remove</button></form>`;
  const content = html`<h1>Your cart</h1>${cart.map(renderLine)}
    <form class="checkout" method="post" action="checkout"><input type="hidden" name="${VISITOR_ATTRIBUTE}">
      <button>Buy for ${formatPrice(getTotal(cart))}</button><span class="note">Nothing is charged.</span></form>
    <alsoliked-list placement="cart" items="${JSON.stringify(cart.map(({ id }) => id))}" heading="Goes well with"></alsoliked-list>`;
  return { title: 'Cart', content };
}

export function renderConfirmationPage(): Page {
  const content = html`<h1>Thank you for your order</h1>
    <p>In a few seconds <a href="/">the dashboard</a> counts your clicks, and the revenue of the products that you reached through a list.</p>
    <alsoliked-list placement="home" heading="Recommended for you"></alsoliked-list>`;
  return { title: 'Thank you', content };
}

export function renderDocument({ title, content, viewedItem = '' }: Page, cartSize: number): string {
  return html`<!doctype html><html lang="en"><head><meta charset="utf-8">
    <meta name="viewport" content="width=device-width, initial-scale=1"><title>${title} · Demo shop</title>
    <link rel="icon" href="/dashboard/icon.svg"><link rel="stylesheet" href="shop.css">
    <script defer src="${PUBLIC_ENDPOINTS.widget.path}" data-currency="USD" data-item-url="?item={id}" data-view="${viewedItem}"></script>
    <script defer src="shop.js"></script></head><body>
    <header><a class="brand" href="./">Demo shop</a><a href="/">Dashboard</a><a href="?cart">Cart (${cartSize})</a></header>
    <main>${content}</main>
    <footer><button class="secondary" id="change-consent">Privacy choice</button></footer>
    <aside id="consent" aria-label="Privacy choice" hidden><span>May this shop store an id in your browser, to personalize and measure its lists?</span>
      <button value="true">Accept</button><button class="secondary" value="false">Decline</button></aside>
    </body></html>`.source;
}
